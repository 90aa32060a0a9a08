#include "passes/layout/BabySteps.h"

#include "dialects/rs/Cost.h"

#include <set>

using namespace mlir;

namespace ringsmith::layout {

/// Hoisting makes a baby step the cheaper kind, and each key costs about as much as a rotation.
static double costOf(Split split, ArrayRef<Move> moves, const Slots &slots) {
  DenseSet<std::tuple<uint32_t, int32_t, uint32_t>> babies, giants;
  DenseSet<uint32_t> keys;
  // Of a large map, every so many ciphertexts stand for all.
  const auto every = static_cast<int32_t>(moves.size() >> 15 | 1);

  int32_t ins = 0, outs = 0;
  for (const Move &own : moves) {
    ins = std::max(ins, own.in + 1);
    outs = std::max(outs, own.out + 1);
    if (const uint32_t baby = split.babyOf(own.move, slots);
        baby != 0 && own.in % every == 0 && babies.insert({own.operand, own.in, baby}).second)
      keys.insert(baby);
    if (const uint32_t giant = split.giantOf(own.move, slots);
        giant != 0 && own.out % every == 0 && giants.insert({0, own.out, giant}).second)
      keys.insert(giant);
  }
  return rs::typicalCosts().hoistedRotation * babies.size() * std::min(every, ins) +
         1.0 * giants.size() * std::min(every, outs) + keys.size();
}

/// Where moves are multiples of one, that has the most terms, as the diagonal next to the main one.
static uint32_t likeliestStride(ArrayRef<Move> moves, const Slots &slots) {
  const Move &fullest = *std::ranges::max_element(
      moves, {}, [&](const Move &own) { return slots.distance(own.move) == 0 ? 0 : own.terms; });
  const uint32_t distance = std::max(slots.distance(fullest.move), 1U);
  return distance >> std::countr_zero(distance);
}

/// Each of Newton's steps doubles the bits that are right, and an odd number starts with three.
static uint32_t inverseOf(uint32_t odd) {
  uint32_t inverse = odd;
  while (odd * inverse != 1)
    inverse *= 2 - odd * inverse;
  return inverse;
}

Split chooseSplit(ArrayRef<Move> moves, const Slots &slots) {
  Split best;
  double least = INFINITY;
  for (const uint32_t stride : std::set{1U, likeliestStride(moves, slots)}) {
    Split split{0, stride, inverseOf(stride)};
    uint32_t all = 0;
    for (const Move &own : moves)
      all |= slots.times(own.move, split.inverse);
    for (uint32_t &bits = split.bits; all != 0 && bits / 2 < all; bits = 2 * bits + 1) {
      if (bits != 0 && (all & (bits ^ bits / 2)) == 0)
        continue;
      if (const double cost = costOf(split, moves, slots); cost < least) {
        least = cost;
        best = split;
      }
    }
  }
  return best;
}

} // namespace ringsmith::layout
