// How slots move.

#pragma once

#include "dialects/rs/Rs.h"
#include "runtime/math/Primes.h"

#include <bit>

namespace ringsmith::layout {

/// A move is written as the number of the slot that it brings to slot 0. Approximate slots form one
/// cycle. Exact ones form two rows, so their top bit swaps and the others rotate.
class Slots {
public:
  explicit Slots(rs::RingAttr ring)
      : order(2 * ring.getDegree()), rowBit(ring.isExact() ? (1U << ring.getSlotBits()) / 2 : 0),
        cycle(((1U << ring.getSlotBits()) - 1) & ~rowBit) {}

  uint32_t add(uint32_t a, uint32_t b) const { return ((a ^ b) & rowBit) | ((a + b) & cycle); }
  uint32_t negate(uint32_t move) const { return (move & rowBit) | (-move & cycle); }

  /// For an odd `factor`.
  uint32_t times(uint32_t move, uint32_t factor) const {
    return (move & rowBit) | (move * factor & cycle);
  }
  /// By how many slots a move rotates, either way.
  uint32_t distance(uint32_t move) const { return std::min(move & cycle, -move & cycle); }
  /// No move is this large.
  uint32_t count() const { return (cycle | rowBit) + 1; }

  /// The shortest move from `source` to `target`, in a ciphertext that repeats above `used` bits.
  uint32_t between(uint32_t source, uint32_t target, uint32_t used) const {
    const uint32_t period = std::bit_ceil((used & cycle) + 1);
    const uint32_t steps = (source - target) & (period - 1);
    return ((source ^ target) & rowBit) | ((steps > period / 2 ? steps - period : steps) & cycle);
  }

  /// Those of `bits` along which a sum leaves partial sums behind, because rotating carries into
  /// one of the bits `kept`.
  uint32_t interior(uint32_t bits, uint32_t kept) const {
    return bits & cycle & (std::bit_ceil((kept & cycle) + 1) - 1);
  }

  int32_t galois(uint32_t move) const {
    if (move == 0)
      return 1;
    const uint64_t rotation = powMod(5, move & cycle, order);
    return static_cast<int32_t>((move & rowBit) != 0 ? order - rotation : rotation);
  }
  int32_t conjugation() const { return static_cast<int32_t>(order - 1); }

private:
  uint32_t order, rowBit, cycle;
};

} // namespace ringsmith::layout
