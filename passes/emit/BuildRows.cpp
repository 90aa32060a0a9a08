// Expands poly ops into jobs over rows.
//
// A value is a table with a `Term` for each of its rows: another row, scaled and perhaps permuted.
// So selecting, joining, scaling and automorphisms make no job, and cost only where the row is
// read. A transform of a row that was just transformed the other way is that row again: so a
// digit's own primes skip mod_up.

#include "passes/emit/BuildRows.h"

#include "passes/emit/DenseBlocks.h"
#include "runtime/math/Primes.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace ringsmith::emit {

namespace {

constexpr Term zero{.a = none, .scale = 0};

/// The rows of a value, as [polynomial][prime].
struct Table {
  explicit Table(poly::RnsType type) : primes(type.getPrimes()), terms(type.getRows(), zero) {}

  int64_t batch() const { return std::ssize(terms) / std::ssize(primes); }
  /// `limb` is a position in `primes`.
  Term &at(int64_t polynomial, size_t limb) { return terms[polynomial * primes.size() + limb]; }
  size_t limbOf(uint32_t prime) const { return llvm::lower_bound(primes, prime) - primes.begin(); }

  ArrayRef<uint32_t> primes;
  std::vector<Term> terms;
};

class RowBuilder {
public:
  RowBuilder(const rs::Setting &setting, const FixedRows &fixed)
      : order(2 * setting.ring.length()), parts(setting.parts()), fixed(fixed) {
    graph.primes = setting.allPrimes();
    graph.fixedRows = fixed.count;
    graph.producers.assign(fixed.count, none);
  }

  RowGraph run(ArrayRef<Operation *> ops, ArrayRef<Store> stores) {
    for (Operation *op : ops) {
      Table result(poly::typeOf(op->getResult(0)));
      llvm::TypeSwitch<Operation *>(op)
          .Case<poly::CombineOp, poly::DotOp, poly::AutomorphOp, poly::LimbsOp, poly::RaiseOp,
                poly::DivideOp, poly::ConvertOp, poly::ModUpOp, poly::ReduceOp>(
              [&](auto typed) { expand(typed, result); })
          .Case([&](rs::CallOp call) { findRows(fixed.resultOf(call), result); })
          .Case([&](poly::ForwardOp) { transform(Kernel::Forward, op->getOperand(0), result); })
          .Case([&](poly::InverseOp) { transform(Kernel::Inverse, op->getOperand(0), result); });
      tables[op->getResult(0)] = std::make_unique<Table>(std::move(result));
    }

    for (const Store &store : stores) {
      Table &result = of(store.value);
      Row row = store.first;
      forEachRow(result, [&](Term &term, int64_t i, size_t limb) {
        addCheckpoint(row, i, limb);
        graph.producers[row] = graph.jobs.size();
        graph.jobs.push_back({Kernel::Dot, result.primes[limb], nonzero(term), {{row++}}});
      });
    }
    return std::move(graph);
  }

private:
  using Terms = llvm::SmallVector<Term, 1>;

  Table &of(Value value) {
    std::unique_ptr<Table> &table = tables[value];
    if (table)
      return *table;
    table = std::make_unique<Table>(poly::typeOf(value));
    if (auto keys = value.getDefiningOp<poly::KeysOp>())
      findKeys(keys, *table);
    else
      findRows(fixed.values.at(value), *table);
    return *table;
  }

  static void findRows(Row first, Table &table) {
    for (Term &term : table.terms)
      term = {first++};
  }

  /// A key is stored as [digit][part][its primes, and then the special ones].
  void findKeys(poly::KeysOp op, Table &table) const {
    int64_t polynomial = 0;
    for (const rs::KeyAttr key : op.getKeys().getAsRange<rs::KeyAttr>()) {
      const Gadget gadget{key.getPrimes(), key.getSpecial(), key.getDigitEnds()};
      const Positions stored = gadget.extended(gadget.primes);
      for (size_t digit = 0; digit < gadget.digitEnds.size(); ++digit) {
        const auto holds = [&](uint32_t prime) {
          return gadget.digit(digit).contains({prime, prime + 1});
        };
        for (size_t part = 0; part < parts && llvm::any_of(table.primes, holds);
             ++part, ++polynomial)
          for (auto [limb, prime] : llvm::enumerate(table.primes))
            table.at(polynomial, limb) = {
                static_cast<Row>(fixed.keys.lookup(key) + (digit * parts + part) * stored.size() +
                                 (llvm::lower_bound(stored, prime) - stored.begin()))};
      }
    }
  }

  template <typename Visit>
  static void forEachRow(Table &table, Visit visit) {
    for (int64_t polynomial = 0; polynomial < table.batch(); ++polynomial)
      for (size_t limb = 0; limb < table.primes.size(); ++limb)
        visit(table.at(polynomial, limb), polynomial, limb);
  }

  static Terms nonzero(Term term) { return term.scale == 0 ? Terms() : Terms{term}; }

  Term scaled(Term term, uint32_t scale, uint32_t prime) const {
    term.scale = graph.multiply(term.scale, scale, prime);
    return term;
  }

  /// Takes the rows of a value in their order. The parts of a ciphertext stay together, since they
  /// share their operands.
  void addCheckpoint(Row row, int64_t polynomial, size_t limb) {
    if (limb == 0 && polynomial == 0)
      graph.checkpoints.emplace_back();
    if (limb == 0 && polynomial % parts == 0)
      graph.checkpoints.back().emplace_back();
    graph.checkpoints.back().back().push_back(row);
  }

  /// Adds a job, and returns the first of its rows.
  Row addJob(Kernel kernel, uint32_t prime, Terms inputs, size_t outputs = 1, size_t table = 0) {
    const auto first = static_cast<Row>(graph.producers.size());
    graph.producers.resize(first + outputs, graph.jobs.size());
    graph.jobs.push_back({kernel, prime, std::move(inputs), {}, static_cast<uint32_t>(table)});
    for (Row row = first; row < first + outputs; ++row)
      graph.jobs.back().outputs.push_back({row});
    return first;
  }

  /// Sets one limb of each polynomial of `result`.
  void setSums(Table &result, size_t limb, std::vector<Terms> &sums) {
    for (auto [row, terms] : llvm::enumerate(sums)) {
      Term &sum = result.at(static_cast<int64_t>(row), limb);
      if (terms.size() == 1 && terms[0].b == none)
        sum = terms[0];
      else if (!terms.empty())
        sum = {addJob(Kernel::Dot, result.primes[limb], std::move(terms))};
    }
  }

  /// Makes a term a scaled row, as all kernels but the dot need it.
  Term stored(Term &term, uint32_t prime) {
    if (term.galois != 1 || term.a == none)
      term = {addJob(Kernel::Dot, prime, nonzero(term))};
    return term;
  }

  uint32_t productOf(ArrayRef<uint32_t> factors, uint32_t prime) const {
    uint32_t product = 1;
    for (const uint32_t factor : factors)
      product = graph.multiply(product, graph.primes[factor], prime);
    return product;
  }

  void expand(poly::CombineOp op, Table &result) {
    std::vector<Term *> columns;
    for (const Value input : op.getInputs())
      for (int64_t i = 0; i < of(input).batch(); ++i)
        columns.push_back(&of(input).at(i, 0));
    rs::SparseMatrix matrix{op.getRows().vec(), op.getColumns().vec(),
                            rs::readWeights(op.getWeights())};

    std::vector<DenseBlock> blocks =
        extractDenseBlocks(matrix, result.batch(), std::ssize(columns));
    for (auto [limb, prime] : llvm::enumerate(result.primes)) {
      std::vector<Terms> sums(result.batch());
      for (auto [row, column, weight] : llvm::zip(matrix.rows, matrix.columns, matrix.weights))
        sums[row].append(
            nonzero(scaled(columns[column][limb], graph.residueOf(weight, prime), prime)));
      setSums(result, limb, sums);

      for (auto [number, block] : llvm::enumerate(blocks)) {
        Terms inputs;
        for (const int32_t column : block.columns)
          inputs.push_back(stored(columns[column][limb], prime));
        Row next = addJob(Kernel::Combine, prime, std::move(inputs), block.rows.size(),
                          graph.matrices.size() + number);
        for (const int32_t row : block.rows)
          result.at(row, limb) = {next++};
      }
    }
    for (DenseBlock &block : blocks)
      graph.matrices.push_back(std::move(block.weights));
  }

  void expand(poly::DotOp op, Table &result) {
    Table &lhs = of(op.getLhs());
    Table &rhs = of(op.getRhs());
    for (auto [limb, prime] : llvm::enumerate(result.primes)) {
      const uint32_t factor = op.getFactor() % graph.primes[prime];
      std::vector<Terms> sums(result.batch());
      for (auto [row, i, j] : llvm::zip(op.getRows(), op.getLhsIndices(), op.getRhsIndices())) {
        const Term right = stored(rhs.at(j, limb), prime);
        Term term = scaled(lhs.at(i, limb), graph.multiply(right.scale, factor, prime), prime);
        term.b = right.a;
        // The two middle terms of a square are one.
        Terms &terms = sums[row];
        if (!terms.empty() && terms.back().a == term.b && terms.back().b == term.a &&
            terms.back().galois == 1 && term.galois == 1)
          terms.back().scale = (terms.back().scale + term.scale) % graph.primes[prime];
        else
          terms.append(nonzero(term));
      }
      setSums(result, limb, sums);
    }
  }

  void expand(poly::AutomorphOp op, Table &result) {
    Table &input = of(op.getInput());
    forEachRow(result, [&](Term &term, int64_t i, size_t limb) {
      term = input.at(op.getIndices()[i], limb);
      term.galois = mulMod(term.galois, op.getGalois()[i], order);
    });
  }

  void expand(poly::LimbsOp op, Table &result) {
    Table &input = of(op.getInput());
    forEachRow(result, [&](Term &term, int64_t i, size_t limb) {
      term = input.at(i, input.limbOf(result.primes[limb]));
    });
  }

  void expand(poly::RaiseOp op, Table &result) {
    Table &input = of(op.getInput());
    const Positions gained = poly::without(result.primes, input.primes);
    for (auto [limb, prime] : llvm::enumerate(input.primes)) {
      const uint32_t product = productOf(gained, prime);
      for (int64_t i = 0; i < input.batch(); ++i)
        result.at(i, result.limbOf(prime)) = scaled(input.at(i, limb), product, prime);
    }
  }

  /// A quotient is a job of its own, which fusion gives to the transform or conversion before it.
  /// It ends a key switch or a rescale, and so is a checkpoint.
  void expand(poly::DivideOp op, Table &result) {
    Table &input = of(op.getInput());
    const auto divisors = llvm::to_vector_of<uint32_t>(op.getPrimes());
    const auto inverses = llvm::map_to_vector(result.primes, [&](uint32_t prime) {
      return static_cast<uint32_t>(inverseMod(productOf(divisors, prime), graph.primes[prime]));
    });
    forEachRow(result, [&](Term &term, int64_t i, size_t limb) {
      const uint32_t prime = result.primes[limb];
      term = {
          addJob(Kernel::Dot, prime, nonzero(scaled(input.at(i, limb), inverses[limb], prime)))};
      addCheckpoint(term.a, i, limb);
    });
  }

  /// Converts the primes `from` of each polynomial i of `input`, into polynomial
  /// `i * stride + offset` of `result`. The primes that both have are the same rows.
  void convert(Table &input, ArrayRef<uint32_t> from, Table &result, int64_t stride,
               int64_t offset) {
    const Positions to = poly::without(result.primes, from);
    const auto valuesOf = [&](ArrayRef<uint32_t> positions) {
      return llvm::map_to_vector(positions, [&](uint32_t prime) { return graph.primes[prime]; });
    };
    graph.bases.push_back({from.vec(), to, Conversion(valuesOf(from), valuesOf(to))});
    for (int64_t i = 0; i < input.batch(); ++i) {
      Terms inputs;
      for (const uint32_t prime : from) {
        inputs.push_back(stored(input.at(i, input.limbOf(prime)), prime));
        if (llvm::binary_search(result.primes, prime))
          result.at(i * stride + offset, result.limbOf(prime)) = inputs.back();
      }
      Row next = addJob(Kernel::Convert, 0, std::move(inputs), to.size(), graph.bases.size() - 1);
      for (const uint32_t prime : to)
        result.at(i * stride + offset, result.limbOf(prime)) = {next++};
    }
  }

  void expand(poly::ConvertOp op, Table &result) {
    convert(of(op.getInput()), of(op.getInput()).primes, result, 1, 0);
  }

  void expand(poly::ModUpOp op, Table &result) {
    Table &input = of(op.getInput());
    int32_t begin = 0;
    for (auto [digit, end] : llvm::enumerate(op.getDigitEnds())) {
      convert(input, input.primes.slice(begin, end - begin), result, std::ssize(op.getDigitEnds()),
              static_cast<int64_t>(digit));
      begin = end;
    }
  }

  void expand(poly::ReduceOp op, Table &result) {
    Table &input = of(op.getInput());
    forEachRow(result, [&](Term &term, int64_t i, size_t limb) {
      const Term source = stored(input.at(i, limb), result.primes[limb]);
      term = {.a = addJob(Kernel::Reduce, result.primes[limb], {{source.a}}),
              .scale = source.scale};
    });
  }

  void transform(Kernel kernel, Value value, Table &result) {
    const Kernel opposite = kernel == Kernel::Forward ? Kernel::Inverse : Kernel::Forward;
    Table &input = of(value);
    forEachRow(result, [&](Term &term, int64_t i, size_t limb) {
      const uint32_t prime = result.primes[limb];
      const Term source = stored(input.at(i, limb), prime);
      const uint32_t producer = graph.producers[source.a];
      term.scale = source.scale;
      if (producer != none && graph.jobs[producer].kernel == opposite) {
        term.a = graph.jobs[producer].inputs[0].a;
        return;
      }
      const auto [entry, isNew] = transformed.try_emplace(source.a);
      term.a = entry->second = isNew ? addJob(kernel, prime, {{source.a}}) : entry->second;
    });
  }

  /// The order of the ring's roots of unity.
  uint32_t order;
  size_t parts;
  const FixedRows &fixed;
  RowGraph graph;
  DenseMap<Value, std::unique_ptr<Table>> tables;
  /// Each row in the other domain, where a job has made that. Several values may share it.
  DenseMap<Row, Row> transformed;
};

} // namespace

RowGraph buildRows(ArrayRef<Operation *> ops, ArrayRef<Store> stores, const rs::Setting &setting,
                   const FixedRows &fixed) {
  return RowBuilder(setting, fixed).run(ops, stores);
}

} // namespace ringsmith::emit
