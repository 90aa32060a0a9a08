#include "dialects/rs/Tables.h"

#include <cmath>

using namespace mlir;

namespace ringsmith::rs {

Attribute getWeightsAttr(Builder &builder, ArrayRef<long double> weights) {
  const auto fitsInteger = [](long double w) { return w == std::rint(w) && std::abs(w) < 0x1p63L; };
  if (llvm::all_of(weights, fitsInteger))
    return builder.getDenseI64ArrayAttr(std::vector<int64_t>(weights.begin(), weights.end()));
  return builder.getDenseF64ArrayAttr(std::vector<double>(weights.begin(), weights.end()));
}

std::vector<long double> readWeights(Attribute attribute) {
  if (auto integers = dyn_cast<DenseI64ArrayAttr>(attribute))
    return {integers.asArrayRef().begin(), integers.asArrayRef().end()};
  const ArrayRef<double> reals = cast<DenseF64ArrayAttr>(attribute);
  return {reals.begin(), reals.end()};
}

Packing::Packing(ArrayRef<int64_t> extents, Layout placements)
    : shape(extents), layout(std::move(placements)) {
  layout.resize(shape.size());
  for (auto [extent, placement] : llvm::zip(shape, layout))
    if (ShapedType::isDynamic(extent))
      extent = int64_t{1} << placement.bits.size();
}

Packing::Packing(Type array)
    : Packing(cast<RankedTensorType>(array).getShape(), layoutOf(array).getAxes()) {}

Shape Packing::grid() const {
  Shape counts;
  for (auto [extent, placement] : llvm::zip(shape, layout))
    counts.push_back(placement.ciphertexts(extent));
  return counts;
}

Shape Packing::strides() const {
  Shape result = grid();
  int64_t stride = 1;
  for (int64_t &entry : llvm::reverse(result))
    entry = std::exchange(stride, stride * entry);
  return result;
}

LayoutAttr layoutOf(Type array) {
  auto tensor = dyn_cast<RankedTensorType>(array);
  return tensor ? dyn_cast_or_null<LayoutAttr>(tensor.getEncoding()) : nullptr;
}

LogicalResult verifyTable(Operation *op, StringRef name, ArrayRef<int32_t> table, size_t count,
                          int64_t end, int64_t first) {
  if (table.size() != count)
    return op->emitOpError() << "needs " << count << " entries in '" << name << "'";
  if (llvm::any_of(table, [&](int32_t index) { return index < first || index >= end; }))
    return op->emitOpError() << "has an entry of '" << name << "' outside [" << first << ", " << end
                             << ")";
  return success();
}

LogicalResult verifyPacking(Operation *op, Type array, int64_t batch) {
  if (!layoutOf(array))
    return op->emitOpError("needs an array with a layout");
  if (CircuitOp circuit = circuitOf(op);
      circuit && circuit.getRing() &&
      !isSound(layoutOf(array).getAxes(), circuit.getRingAttr().getSlotBits()))
    return op->emitOpError("has a layout with more slots than its ring");
  if (const int64_t count = Packing(array).ciphertexts(); count != batch)
    return op->emitOpError() << "has a layout for a batch of " << count;
  return success();
}

} // namespace ringsmith::rs
