#include "passes/emit/RowGraph.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

namespace ringsmith::emit {

uint32_t RowGraph::residueOf(long double weight, uint32_t prime) const {
  if (weight == 1)
    return 1;
  const int64_t p = primes[prime];
  const auto small =
      static_cast<int64_t>(std::abs(weight) < 0x1p63L ? weight : std::fmod(weight, p));
  return static_cast<uint32_t>((small % p + p) % p);
}

std::vector<uint32_t> RowGraph::removeDeadRows() {
  std::vector<uint32_t> reads(producers.size());
  for (Job &job : llvm::reverse(jobs)) {
    bool live = false;
    for (Output &output : job.outputs) {
      if (output.row != none && output.row >= fixedRows && reads[output.row] == 0)
        producers[std::exchange(output.row, none)] = none;
      live |= output.row != none;
    }
    if (!live)
      job = {};
    job.forEachRead([&](Row row) { ++reads[row]; });
  }
  return reads;
}

static void printTerm(llvm::raw_ostream &out, const Term &term) {
  if (term.scale != 1)
    out << term.scale << '*';
  out << 'r' << term.a;
  if (term.galois != 1)
    out << "(X^" << term.galois << ')';
  if (term.b != none)
    out << "*r" << term.b;
}

void RowGraph::print(llvm::raw_ostream &out) const {
  for (const Job &job : jobs) {
    if (job.outputs.empty())
      continue;
    llvm::interleaveComma(job.outputs, out, [&](const Output &output) {
      output.row == none ? out << '_' : out << 'r' << output.row;
    });
    out << " = " << nameOf(job.kernel);
    if (job.kernel != Kernel::Convert)
      out << " mod p" << job.prime;
    out << " (";
    llvm::interleaveComma(job.inputs, out, [&](const Term &term) { printTerm(out, term); });
    out << ')';
    for (const Output &output : job.outputs) {
      if (output.scale != 1)
        out << " *" << output.scale;
      if (output.addend.a != none)
        printTerm(out << " +", output.addend);
    }
    out << '\n';
  }
}

} // namespace ringsmith::emit
