#include "runtime/encoding/Packing.h"

#include <algorithm>
#include <bit>

namespace ringsmith {

std::vector<int64_t> Packing::positions(int64_t ciphertext) const {
  std::vector<int64_t> result(size_t{1} << std::bit_width(slotMask(layout)));
  std::vector<int64_t> indices(result.size());
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    const Placement &placement = layout[axis];
    const int64_t count = placement.ciphertexts(shape[axis]);
    // Each slot bit doubles the part of the table that is known.
    indices[0] = placement.index(ciphertext % count, 0);
    for (uint32_t known = 1; known < indices.size(); known *= 2) {
      const int64_t step = placement.index(0, known);
      for (uint32_t slot = 0; slot < known; ++slot)
        indices[known + slot] = indices[slot] + step;
    }

    const int64_t skipped = axis == 0 ? firstRow : 0;
    for (size_t slot = 0; slot < result.size(); ++slot) {
      if (indices[slot] >= shape[axis] || result[slot] == padding)
        result[slot] = padding;
      else
        result[slot] += std::min(skipped + indices[slot], extents[axis] - 1) * stride;
    }
    ciphertext /= count;
    stride *= extents[axis];
  }
  return result;
}

} // namespace ringsmith
