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

FailureOr<Table<Range>> ConstantOp::inferRange(const Ranges & /*ranges*/) {
  return roundedTableOf(*this).map(Range::ofRounded);
}

void ConstantOp::carryErrors(Gains & /*gains*/) {}

void ConstantOp::describeInClear(clear::Instruction &instruction) {
  instruction.kind = clear::Instruction::Kind::Constant;
  instruction.arrays = {clearArrayOf(*this, getValue())};
}

} // namespace ringsmith::fhe
