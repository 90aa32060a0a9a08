// Splits the moves of a linear map into baby steps and giant steps.

#pragma once

#include "passes/layout/Slots.h"

namespace ringsmith::layout {

/// Moves are counted in units of an odd `stride`, and the baby step takes some `bits` of the count.
/// A transpose of 32 x 32 has the moves 31 k, so it takes the steps 31 (k mod 8) and 31 * 8 j.
struct Split {
  uint32_t babyOf(uint32_t move, const Slots &slots) const {
    return slots.times(slots.times(move, inverse) & bits, stride);
  }
  uint32_t giantOf(uint32_t move, const Slots &slots) const {
    return slots.times(slots.times(move, inverse) & ~bits, stride);
  }

  uint32_t bits = 0, stride = 1;
  /// Of the stride, modulo 2^32.
  uint32_t inverse = 1;
};

/// Some `terms` that take one `move` from a ciphertext of an operand to one of the result.
struct Move {
  uint32_t operand;
  int32_t out, in;
  uint32_t move;
  int64_t terms = 0;
};

/// The split with the fewest rotations and keys.
Split chooseSplit(llvm::ArrayRef<Move> moves, const Slots &slots);

} // namespace ringsmith::layout
