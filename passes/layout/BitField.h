// Adjacent bits of the slot number.

#pragma once

#include "runtime/encoding/Layout.h"

#include <bit>

namespace ringsmith::layout {

struct BitField {
  /// The fewest adjacent bits that cover `mask`.
  static BitField covering(uint32_t mask) {
    const uint32_t shift = mask != 0 ? std::countr_zero(mask) : 0;
    return {shift, static_cast<uint32_t>(std::bit_width(mask)) - shift};
  }

  uint32_t mask() const { return ((1U << bits) - 1) << shift; }
  Placement placement() const { return Placement::field(shift, bits); }

  uint32_t shift = 0, bits = 0;
};

/// Calls `visit` with each number that has only some of these `bits`.
template <typename Visit>
void forEachSubset(uint32_t bits, const Visit &visit) {
  for (uint32_t some = bits; some != 0; some = (some - 1) & bits)
    visit(some);
  visit(0);
}

} // namespace ringsmith::layout
