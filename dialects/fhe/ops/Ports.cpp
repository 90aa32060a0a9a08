// fhe.input and fhe.output.

#include "dialects/fhe/ops/Common.h"

using namespace mlir;

namespace ringsmith::fhe {

LogicalResult InputOp::verify() {
  Axes shape(shapeOf(*this));
  if (const rs::PairsAttr pairs = getPairsAttr()) {
    const std::array extents{pairs.getExtent(), (pairs.getExtent() + 1) / 2};
    if (pairs.getAxis() >= shape.size() || !llvm::is_contained(extents, shape[pairs.getAxis()]))
      return emitOpError("must have the extent of its paired axis, or half of that");
    shape[pairs.getAxis()] = pairs.getExtent();
  }
  for (const ElementsAttr end : {getLowAttr(), getHighAttr()})
    if (end && !broadcasts(end.getShapedType().getShape(), shape))
      return emitOpError("has a range that does not broadcast to it");
  const Type element = getDeclared().value_or(elementOf(*this));
  if ((isa<RealType, IntType>(element) && !getLow()) ||
      (isa<RealType, IntType, ComplexType>(element) && !getHigh()))
    return emitOpError("needs a range");
  if (getColumns() && (shape.empty() || std::cmp_not_equal(getColumns()->size(), shape.back())))
    return emitOpError("needs one name for each column");
  return success();
}

FailureOr<Table<Range>> InputOp::inferRange(const Ranges & /*ranges*/) {
  if (getLow())
    return between(getLowAttr(), getHighAttr());
  if (getHigh())
    return Numbers(getHighAttr()).table().map([](Scalar bound) {
      return Range{0, 0, bound.real()};
    });
  const auto residue = dyn_cast<ModType>(getDeclared().value_or(elementOf(*this)));
  const uint64_t largest = residue ? residue.getModulus() - 1 : 1;
  return Table<Range>::uniform(shapeOf(*this).size(),
                               {.high = static_cast<long double>(largest), .whole = true});
}

void InputOp::carryErrors(Gains & /*gains*/) {}

LogicalResult OutputOp::verify() {
  if (Operation *next = (*this)->getNextNode(); next && !isa<OutputOp>(next))
    return emitOpError("must come after all other ops");
  if (getWitness().has_value() != getThreshold().has_value())
    return emitOpError("needs a threshold if it is a witness, and only then");
  if (!rs::circuitOf(*this).getPacking())
    return success();
  const Arithmetic arithmetic = arithmeticOf(getValue());
  if ((arithmetic.modulus == 0 && !getMagnitude()) || (!arithmetic.exact && !getNoiseTolerance()))
    return emitOpError("needs a magnitude and, if approximate, a noise tolerance");
  return success();
}

int32_t OutputOp::getBoundBits() {
  if (auto real = dyn_cast_or_null<FloatAttr>(getMagnitudeAttr()))
    return std::ilogb(real.getValueAsDouble() + *getNoiseTolerance()) + 1;
  auto integer = cast_or_null<IntegerAttr>(getMagnitudeAttr());
  const uint64_t bound = integer ? integer.getInt() : arithmeticOf(getValue()).modulus;
  return static_cast<int32_t>(llvm::Log2_64_Ceil(std::max<uint64_t>(1, bound)));
}

} // namespace ringsmith::fhe
