// Where the elements of an array lie in a batch of ciphertexts.

#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace ringsmith {

using Shape = std::vector<int64_t>;

/// An axis gives the low `bits` of its index to the slot number, at bit `shift`. The rest of the
/// index numbers ciphertexts.
struct Placement {
  uint32_t shift = 0;
  uint32_t bits = 0;

  uint32_t mask() const { return ((1U << bits) - 1) << shift; }
  uint32_t slot(int64_t index) const { return (static_cast<uint32_t>(index) << shift) & mask(); }
  int64_t ciphertext(int64_t index) const { return index >> bits; }
  int64_t ciphertexts(int64_t extent) const { return (extent + (int64_t{1} << bits) - 1) >> bits; }

  bool operator==(const Placement &) const = default;
};

/// One placement an axis, on disjoint bits. Ciphertexts are numbered in row-major order. Values
/// repeat over the slot bits that no axis takes, and slots past the end of an axis hold zero. A
/// result may hold zero in place of its repeats.
using Layout = std::vector<Placement>;

inline uint32_t slotMask(std::span<const Placement> layout) {
  uint32_t mask = 0;
  for (const Placement &axis : layout)
    mask |= axis.mask();
  return mask;
}

inline int64_t ciphertextCount(std::span<const int64_t> shape, std::span<const Placement> layout) {
  int64_t count = 1;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    count *= layout[axis].ciphertexts(shape[axis]);
  return count;
}

} // namespace ringsmith
