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
  if (kept.size() + 1 != shapeOf(getInput()).size() || ArrayRef(kept) != shapeOf(*this) ||
      !isSecret(*this))
    return emitOpError("must drop the dynamic axis of its operand, and give a secret");
  if (isSecret(getMask()) || shapeOf(getMask()) != ArrayRef(ShapedType::kDynamic) ||
      (getShare() && (isSecret(getShare()) || !shapeOf(getShare()).empty())))
    return emitOpError("needs a public bit for each row, and a public scalar as its share");
  return verifyNoBits(*this);
}

unsigned PoolOp::getDepth() { return getShare() ? 2 : 1; }

// A mean lies where the rows do, however many they are. Its factors' ranges would not show that.
FailureOr<Table<Range>> PoolOp::inferRange(const Ranges &ranges) {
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
  Axes shape = gains.ranges.at(getInput()).shape;
  shape.erase(shape.begin() + getAxis());
  gains.start(shape);
  forEachIndex(shape, [&](ArrayRef<int64_t> index) {
    Axes from(index);
    from.insert(from.begin() + getAxis(), 0);
    gains.carry(index, getInput(), from, getShare() ? 1 : static_cast<long double>(getMaxRows()));
  });
}

void PoolOp::describeInClear(clear::Instruction &instruction) {
  instruction.kind = clear::Instruction::Kind::Pool;
}

} // namespace ringsmith::fhe
