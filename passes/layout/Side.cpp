#include "passes/layout/Side.h"

using namespace mlir;

namespace ringsmith::layout {

Side::Side(Value value, const fhe::LinearView::Side &axes, int64_t questions)
    : packing(value.getType()), grid(packing.grid()), strides(packing.strides()),
      active(axes.active), carried(axes.carried) {
  for (const int64_t axis : active)
    mask |= packing.layout[axis].mask();
  for (int64_t element = 0; element < axes.size && axes.size <= questions; ++element)
    table.push_back(compute(element));
}

Place Side::compute(int64_t element) const {
  Place place{0, 0};
  for (const int64_t axis : llvm::reverse(active)) {
    const int64_t index = element % packing.shape[axis];
    element /= packing.shape[axis];
    place.ciphertext +=
        static_cast<int32_t>(packing.layout[axis].ciphertext(index) * strides[axis]);
    place.slot |= packing.layout[axis].slot(index);
  }
  return place;
}

bool Side::isPadding(Place place) const {
  return llvm::any_of(active, [&](int64_t axis) {
    return packing.layout[axis].index(place.ciphertext / strides[axis] % grid[axis], place.slot) >=
           packing.shape[axis];
  });
}

std::vector<int64_t> Side::copies() const {
  Shape counts, steps, offsets;
  for (const int64_t axis : carried)
    if (axis >= 0) {
      counts.push_back(grid[axis]);
      steps.push_back(strides[axis]);
    }
  fhe::forEachIndex(counts,
                    [&](ArrayRef<int64_t> index) { offsets.push_back(fhe::dot(index, steps)); });
  return offsets;
}

} // namespace ringsmith::layout
