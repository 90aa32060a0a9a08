// fhe.pool.

#include "dialects/fhe/ops/Common.h"

using namespace mlir;

namespace ringsmith::fhe {

int64_t PoolOp::getAxis() {
  const ArrayRef<int64_t> shape = shapeOf(getInput());
  return llvm::find(shape, ShapedType::kDynamic) - shape.begin();
}

LogicalResult PoolOp::verify() {
  Axes kept(shapeOf(getInput()));
  llvm::erase(kept, ShapedType::kDynamic);
  if (getCollects()) {
    const ArrayRef<int64_t> places = shapeOf(*this).take_front(2);
    if (getAxis() != 0 || getShare() || places.size() < 2 || ShapedType::isDynamicShape(places) ||
        !llvm::isPowerOf2_64(places[1]) || std::cmp_less(sizeOf(places), getMaxRows()))
      return emitOpError("needs a place for each row, in chunks of a power of two");
  }
  const ArrayRef<int64_t> shape = shapeOf(*this).drop_front(getCollects() ? 2 : 0);
  if (kept.size() + 1 != shapeOf(getInput()).size() || ArrayRef(kept) != shape || !isSecret(*this))
    return emitOpError("must drop the dynamic axis of its operand, and give a secret");
  if (isSecret(getMask()) || shapeOf(getMask()) != ArrayRef(ShapedType::kDynamic) ||
      (getShare() && (isSecret(getShare()) || !shapeOf(getShare()).empty())))
    return emitOpError("needs a public bit for each row, and a public scalar as its share");
  return getCollects() ? success() : verifyNoBits(*this);
}

unsigned PoolOp::getDepth() { return getCollects() ? 0 : getShare() ? 2 : 1; }

// A mean lies where the rows do, however many they are. Its factors' ranges would not show that.
FailureOr<Table<Range>> PoolOp::inferRange(const Ranges &ranges) {
  if (getCollects()) {
    Table<Range> rows = ranges.at(getInput());
    rows.shape.insert(rows.shape.begin(), 1);
    return rows;
  }
  const Range count{.high = static_cast<long double>(getMaxRows()), .whole = true};
  Table<Range> result = ranges.at(getInput()).map([&](const Range &x) {
    Range pooled = getShare() ? x : x * count;
    pooled.relative = INFINITY;
    pooled.whole &= !getShare();
    return pooled;
  });
  result.shape.erase(result.shape.begin() + getAxis());
  return result;
}

void PoolOp::carryErrors(Gains &gains) {
  const Axes &shape = gains.ranges.at(*this).shape, &rows = gains.ranges.at(getInput()).shape;
  const auto gain = static_cast<long double>(getShare() || getCollects() ? 1 : getMaxRows());
  const auto indexOf = [&](ArrayRef<int64_t> from, int64_t place) {
    Axes index(from);
    index.erase(index.begin() + getAxis());
    index.insert(index.begin(), shape.size() - index.size(), place);
    return index;
  };
  gains.start(indexOf(rows, 1));
  forEachIndex(
      rows, [&](ArrayRef<int64_t> from) { gains.carry(indexOf(from, 0), getInput(), from, gain); });
}

void PoolOp::describeInClear(clear::Instruction &instruction) {
  using enum clear::Instruction::Kind;
  instruction.kind = getCollects() ? Collect : Pool;
}

} // namespace ringsmith::fhe
