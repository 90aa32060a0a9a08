// Fuses jobs, so that a row with one reader is not stored.
//
// A sum of a kernel's output and at most one other row becomes that kernel's epilogue. Otherwise a
// short sum is spliced into the sum that reads it.

#include "passes/emit/RowGraph.h"

#include "llvm/ADT/STLExtras.h"

namespace ringsmith::emit {
namespace {

/// Splicing a long sum would save little, and keep all its terms alive for longer.
constexpr size_t longestSplice = 8;
/// A spliced sum runs in a later step. It saves two rows, but each operand that it shared with the
/// sums of its own step comes from memory again.
constexpr ptrdiff_t mostSharedProducts = 4;

bool isPlain(const Term &term) { return term.b == none && term.galois == 1; }

class Fuser {
public:
  explicit Fuser(RowGraph &graph) : graph(graph), reads(graph.removeDeadRows()) {}

  void run() {
    for (uint32_t index = 0; index < graph.jobs.size(); ++index) {
      const RowGraph::Job &job = graph.jobs[index];
      if (job.kernel == Kernel::Dot && !job.outputs.empty() && !becomeEpilogue(index))
        splice(graph.jobs[index]);
    }
  }

private:
  /// The job that writes a term's row, if the term is all that reads it.
  RowGraph::Job *soleSource(const Term &term) {
    const bool sole = isPlain(term) && term.a >= graph.fixedRows && reads[term.a] == 1;
    return sole ? &graph.jobs[graph.producers[term.a]] : nullptr;
  }

  bool becomeEpilogue(uint32_t index) {
    const RowGraph::Job &sum = graph.jobs[index];
    if (sum.inputs.empty() || sum.inputs.size() > 2 || !llvm::all_of(sum.inputs, isPlain))
      return false;
    if (sum.inputs.size() == 1)
      return absorb(index, sum.inputs[0], {none});
    return absorb(index, sum.inputs[1], sum.inputs[0]) ||
           absorb(index, sum.inputs[0], sum.inputs[1]);
  }

  bool absorb(uint32_t index, Term term, Term addend) {
    RowGraph::Job *source = soleSource(term);
    if (!source || source->kernel == Kernel::Dot || source->kernel == Kernel::Reduce)
      return false;
    RowGraph::Output &output = *llvm::find_if(
        source->outputs, [&](const RowGraph::Output &each) { return each.row == term.a; });
    // A transform moves to the sum's place. A job of many outputs stays, and so cannot wait for a
    // later addend.
    const bool moves = source->kernel == Kernel::Forward || source->kernel == Kernel::Inverse;
    const uint32_t position = graph.producers[term.a];
    if (addend.a != none) {
      const uint32_t ready = graph.producers[addend.a];
      if (output.addend.a != none || source->kernel == Kernel::Combine ||
          (!moves && ready != none && ready >= position))
        return false;
    }

    RowGraph::Job &sum = graph.jobs[index];
    output.scale = graph.multiply(output.scale, term.scale, sum.prime);
    output.addend.scale = graph.multiply(output.addend.scale, term.scale, sum.prime);
    if (addend.a != none)
      output.addend = addend;
    output.row = sum.outputs[0].row;
    graph.producers[term.a] = none;
    graph.producers[output.row] = moves ? index : position;
    sum = moves ? std::exchange(*source, {}) : RowGraph::Job{};
    return true;
  }

  bool isWorthSplicing(const RowGraph::Job &sum) const {
    // Two reads are those of a ciphertext's two parts, which move together.
    const auto isShared = [&](const Term &term) { return term.b != none && reads[term.a] > 2; };
    return sum.inputs.size() <= longestSplice &&
           llvm::count_if(sum.inputs, isShared) <= mostSharedProducts;
  }

  void splice(RowGraph::Job &sum) {
    llvm::SmallVector<Term, 1> terms;
    for (const Term &term : sum.inputs) {
      RowGraph::Job *source = soleSource(term);
      if (!source || source->kernel != Kernel::Dot ||
          (sum.inputs.size() > 1 && !isWorthSplicing(*source))) {
        terms.push_back(term);
        continue;
      }
      for (Term inner : source->inputs) {
        inner.scale = graph.multiply(inner.scale, term.scale, sum.prime);
        terms.push_back(inner);
      }
      *source = {};
      graph.producers[term.a] = none;
    }
    sum.inputs = std::move(terms);
  }

  RowGraph &graph;
  std::vector<uint32_t> reads;
};

} // namespace

void fuseJobs(RowGraph &graph) { Fuser(graph).run(); }

} // namespace ringsmith::emit
