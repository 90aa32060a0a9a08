#include "runtime/encoding/Packing.h"

#include <algorithm>
#include <bit>

namespace ringsmith {

std::vector<int64_t> Packing::positions(int64_t ciphertext) const {
  std::vector<int64_t> result(size_t{1} << std::bit_width(slotMask(layout)));
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    const Placement &placement = layout[axis];
    const int64_t count = placement.ciphertexts(shape[axis]);
    const int64_t first = (ciphertext % count) << placement.bits;
    const int64_t skipped = axis == 0 ? firstRow : 0;
    for (size_t slot = 0; slot < result.size(); ++slot) {
      const int64_t index =
          first + static_cast<int64_t>((slot & placement.mask()) >> placement.shift);
      if (index >= shape[axis] || result[slot] == padding)
        result[slot] = padding;
      else
        result[slot] += std::min(skipped + index, extents[axis] - 1) * stride;
    }
    ciphertext /= count;
    stride *= extents[axis];
  }
  return result;
}

} // namespace ringsmith
