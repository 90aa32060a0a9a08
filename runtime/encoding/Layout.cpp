#include "runtime/encoding/Layout.h"

#include <bit>
#include <numeric>
#include <utility>

namespace ringsmith {

Placement Placement::field(uint32_t shift, uint32_t count) {
  Placement placement{std::vector<int32_t>(count)};
  std::iota(placement.bits.begin(), placement.bits.end(), shift);
  return placement;
}

uint32_t Placement::slot(int64_t index) const {
  uint32_t slot = 0;
  for (const int32_t bit : bits) {
    slot |= bit == none ? 0 : static_cast<uint32_t>(index & 1) << bit;
    index >>= 1;
  }
  return slot;
}

int64_t Placement::ciphertext(int64_t index) const {
  int64_t number = index >> bits.size();
  for (size_t i = bits.size(); i-- > 0;)
    if (bits[i] == none)
      number = 2 * number + (index >> i & 1);
  return number;
}

int64_t Placement::index(int64_t ciphertext, uint32_t slot) const {
  int64_t low = 0;
  for (size_t i = 0; i < bits.size(); ++i) {
    low |= (bits[i] == none ? ciphertext & 1 : slot >> bits[i] & 1) << i;
    ciphertext >>= bits[i] == none ? 1 : 0;
  }
  return ciphertext << bits.size() | low;
}

// The last ciphertext is the last whose first slot holds an element.
int64_t Placement::ciphertexts(int64_t extent) const {
  int64_t last = 0;
  for (int64_t step = std::bit_floor(static_cast<uint64_t>(extent)); step > 0; step /= 2)
    if (index(last + step, 0) < extent)
      last += step;
  return last + 1;
}

bool Placement::pads(int64_t extent) const {
  return ciphertexts(extent) << std::popcount(mask()) != extent;
}

uint32_t slotMask(std::span<const Placement> layout) {
  uint32_t mask = 0;
  for (const Placement &axis : layout)
    mask |= axis.mask();
  return mask;
}

int64_t ciphertextCount(std::span<const int64_t> shape, std::span<const Placement> layout) {
  int64_t count = 1;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    count *= layout[axis].ciphertexts(shape[axis]);
  return count;
}

bool isSound(std::span<const Placement> layout, uint32_t slotBits) {
  // An array has at most 2^40 elements.
  constexpr size_t longestIndex = 40;
  uint32_t taken = 0;
  for (const Placement &axis : layout) {
    for (const int32_t bit : axis.bits) {
      if (bit == Placement::none)
        continue;
      if (bit < 0 || std::cmp_greater_equal(bit, slotBits) || (taken >> bit & 1) != 0)
        return false;
      taken |= 1U << bit;
    }
    if (axis.bits.size() > longestIndex)
      return false;
  }
  return true;
}

} // namespace ringsmith
