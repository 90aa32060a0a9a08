// fhe.prod.

#include "dialects/fhe/ops/Common.h"

using namespace mlir;

namespace ringsmith::fhe {
namespace {

/// The factors of each element of a product, on a table of its operand.
struct Factors {
  Factors(ProdOp op, ArrayRef<int64_t> table) {
    const auto isKept = [&](size_t axis) { return !llvm::is_contained(op.getAxes(), axis); };
    const auto keptOf = [&](ArrayRef<int64_t> entries) {
      Axes kept;
      for (auto [axis, entry] : llvm::enumerate(entries))
        if (isKept(axis))
          kept.push_back(entry);
      return kept;
    };
    for (const int64_t axis : op.getAxes())
      repeats *= shapeOf(op.getInput())[axis] / table[axis];
    indices = Table<std::vector<Axes>>(keptOf(table));
    forEachIndex(table,
                 [&](ArrayRef<int64_t> index) { indices[keptOf(index)].emplace_back(index); });
  }

  Table<std::vector<Axes>> indices;
  /// For how many factors each entry stands.
  int64_t repeats = 1;
};

/// Of `count` numbers in the range `x`, which unlike those of a power may differ.
Range productOfCopies(const Range &x, int64_t count) {
  if (count == 1)
    return x;
  const Range half = productOfCopies(x, count / 2);
  return count % 2 == 0 ? half * half : half * half * x;
}

int64_t countOf(ProdOp op) {
  return sizeOf(llvm::map_to_vector(op.getAxes(),
                                    [&](int64_t axis) { return shapeOf(op.getInput())[axis]; }));
}

} // namespace

LogicalResult ProdOp::verify() { return verifyReduction(*this, getAxes()); }

unsigned ProdOp::getDepth() { return isSecret(*this) ? llvm::Log2_64_Ceil(countOf(*this)) : 0; }

FailureOr<Table<Range>> ProdOp::inferRange(const Ranges &ranges) {
  const Table<Range> &inputs = ranges.at(getInput());
  const Factors factors(*this, inputs.shape);
  return factors.indices.map([&](const std::vector<Axes> &indices) {
    Range product = Range::of(1);
    for (const Axes &index : indices)
      product = product * productOfCopies(inputs[index], factors.repeats);
    return isRoundedOnHost(*this) ? product.rounded(countOf(*this) * extendedPrecision) : product;
  });
}

// Each factor's error counts by the product of all the others.
void ProdOp::carryErrors(Gains &gains) {
  const Table<Range> inputs = gains.widened(getInput());
  const Factors factors(*this, inputs.shape);
  const auto repeats = static_cast<long double>(factors.repeats);
  gains.start(factors.indices.shape);
  forEachIndex(factors.indices.shape, [&](ArrayRef<int64_t> result) {
    const std::vector<Axes> &indices = factors.indices[result];
    std::vector<long double> after(indices.size() + 1, 1);
    for (size_t i = indices.size(); i-- > 0;)
      after[i] = after[i + 1] * std::pow(inputs[indices[i]].magnitude(), repeats);
    long double before = 1;
    for (auto [i, index] : llvm::enumerate(indices)) {
      const long double size = inputs[index].magnitude(), copies = std::pow(size, repeats - 1);
      gains.carry(result, getInput(), index, before * repeats * copies * after[i + 1]);
      before *= copies * size;
    }
  });
}

void ProdOp::describeInClear(clear::Instruction &instruction) {
  instruction.kind = clear::Instruction::Kind::Product;
  instruction.lists = {getAxes().vec()};
  llvm::sort(instruction.lists[0]);
}

} // namespace ringsmith::fhe
