// fhe.constant.

#include "dialects/fhe/ops/Common.h"

using namespace mlir;

namespace ringsmith::fhe {

LogicalResult ConstantOp::verify() {
  ArrayRef<int64_t> shape = getValue().getShapedType().getShape();
  auto polynomial = dyn_cast<PolynomialType>(elementOf(*this));
  if (polynomial && shape.size() > shapeOf(*this).size() && shape.back() == polynomial.getLength())
    shape = shape.drop_back();
  if (shape != shapeOf(*this))
    return emitOpError("must have its value's shape");
  return verifyNumbers(*this, getValue());
}

std::optional<Numbers> constantOf(Value value) {
  auto constant = value.getDefiningOp<ConstantOp>();
  if (!constant || constant.getValue().getShapedType().getShape() != shapeOf(value))
    return std::nullopt;
  return Numbers(constant.getValue());
}

Table<Rounded> roundedTableOf(ConstantOp constant) {
  const Table<Scalar> values = Numbers(constant.getValue()).table();
  if (!constant.getErrors())
    return values.map([](Scalar value) { return Rounded{value}; });
  return zipTables(values, Numbers(*constant.getErrors()).table(), [](Scalar value, Scalar error) {
    return Rounded{value, static_cast<double>(error.real())};
  });
}

// A table of ranges takes ten times a constant's memory, so a large one gets one range for all.
FailureOr<Table<Range>> ConstantOp::inferRange(const Ranges & /*ranges*/) {
  const Numbers numbers(getValue());
  if (!numbers.isLarge())
    return roundedTableOf(*this).map(Range::ofRounded);
  Range all = Range::of(numbers[0]);
  for (int64_t offset = 1; offset < sizeOf(numbers.shape); ++offset) {
    const Scalar x = numbers[offset];
    if (x.imag() != 0 || x.real() < all.low || x.real() > all.high || (all.whole && !isWhole(x)))
      all = hull(all, Range::of(x));
  }
  const double error = getErrors() ? BroadcastView(getErrorsAttr()).max() : 0;
  return Table<Range>::uniform(numbers.shape.size(), all + Range::ofRounded({0, error}));
}

void ConstantOp::carryErrors(Gains & /*gains*/) {}

void ConstantOp::describeInClear(clear::Instruction &instruction) {
  instruction.kind = clear::Instruction::Kind::Constant;
  instruction.arrays = {clearArrayOf(*this, getValue())};
}

} // namespace ringsmith::fhe
