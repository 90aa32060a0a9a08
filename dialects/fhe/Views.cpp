#include "dialects/fhe/Views.h"

using namespace mlir;

namespace ringsmith::fhe {

LinearView::LinearView(ArrayRef<int64_t> shape, ValueRange inputs, ArrayRef<int64_t> carried) {
  for (auto [axis, extent] : llvm::enumerate(shape)) {
    const bool passes = inputs.empty() || carried[axis] >= 0;
    result.carried.push_back(passes ? static_cast<int64_t>(axis) : -1);
    if (passes)
      continue;
    if (ShapedType::isDynamic(extent)) {
      repeated = static_cast<int64_t>(axis);
      continue;
    }
    result.active.push_back(static_cast<int64_t>(axis));
    result.size *= extent;
  }
  for (auto [number, input] : llvm::enumerate(inputs)) {
    Side &side = operands.emplace_back();
    llvm::append_range(side.carried, carried.slice(number * shape.size(), shape.size()));
    for (auto [axis, extent] : llvm::enumerate(shapeOf(input))) {
      if (llvm::is_contained(side.carried, static_cast<int64_t>(axis)))
        continue;
      side.active.push_back(static_cast<int64_t>(axis));
      side.size *= extent;
    }
    side.offset = columns;
    columns += side.size;
  }
}

} // namespace ringsmith::fhe
