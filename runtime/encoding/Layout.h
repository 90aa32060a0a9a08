// Where the elements of an array lie in a batch of ciphertexts.

#pragma once

#include "runtime/math/Shape.h"

#include <span>

namespace ringsmith {

/// Sends each bit of the index along one axis to a bit of the slot's number, or to the
/// ciphertext's.
///
/// With `bits` = {3, none, 0}, the index 0b1101 lies in slot 0b1001: its bit 0 goes to bit 3, and
/// its bit 2 to bit 0. Its other bits, 1 and 3, close up to make the ciphertext's number, 0b10.
struct Placement {
  static constexpr int32_t none = -1;

  /// The placement that sends the low `count` bits, in order, to those from `shift` on.
  static Placement field(uint32_t shift, uint32_t count);

  /// The slot bits that it takes.
  uint32_t mask() const { return slot(-1); }
  uint32_t slot(int64_t index) const;
  int64_t ciphertext(int64_t index) const;
  /// The inverse of those two. Slot bits that it does not take are ignored.
  int64_t index(int64_t ciphertext, uint32_t slot) const;
  /// How many ciphertexts an axis of this extent takes.
  int64_t ciphertexts(int64_t extent) const;
  /// Whether such an axis leaves some of their slots empty.
  bool pads(int64_t extent) const;

  bool operator==(const Placement &) const = default;

  /// From the index's lowest bit up. Those past the end are `none`.
  std::vector<int32_t> bits;
};

/// One placement an axis, on disjoint bits. Ciphertexts are numbered in row-major order. Values
/// repeat over the slot bits that no axis takes, and slots past the end of an axis hold zero. A
/// result may hold zero in place of its repeats.
using Layout = std::vector<Placement>;

uint32_t slotMask(std::span<const Placement> layout);
int64_t ciphertextCount(std::span<const int64_t> shape, std::span<const Placement> layout);

/// Whether no two bits of a layout go to one place, and all lie among `slotBits`.
bool isSound(std::span<const Placement> layout, uint32_t slotBits);

} // namespace ringsmith
