#include "passes/layout/Packing.h"

#include "dialects/fhe/Fhe.h"

using namespace mlir;

namespace ringsmith::layout {

Packing::Packing(ArrayRef<int64_t> extents, Layout placements)
    : shape(extents), layout(std::move(placements)) {
  layout.resize(shape.size());
  for (auto [extent, placement] : llvm::zip(shape, layout))
    if (ShapedType::isDynamic(extent))
      extent = int64_t{1} << placement.bits;
}

Packing::Packing(Value value)
    : Packing(fhe::shapeOf(value), readLayout(attributeOf(value, layoutAttrName))) {}

Shape Packing::grid() const {
  Shape counts;
  for (auto [extent, placement] : llvm::zip(shape, layout))
    counts.push_back(placement.ciphertexts(extent));
  return counts;
}

std::vector<int64_t> Packing::strides() const {
  std::vector<int64_t> result = grid();
  int64_t stride = 1;
  for (int64_t &entry : llvm::reverse(result))
    entry = std::exchange(stride, stride * entry);
  return result;
}

void forEachIndex(ArrayRef<int64_t> shape, llvm::function_ref<void(ArrayRef<int64_t>)> visit) {
  SmallVector<int64_t> index(shape.size());
  size_t axis = 0;
  do {
    visit(index);
    for (axis = shape.size(); axis > 0 && ++index[axis - 1] == shape[axis - 1]; --axis)
      index[axis - 1] = 0;
  } while (axis > 0);
}

} // namespace ringsmith::layout
