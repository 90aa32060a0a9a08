// Rounds are followed one by one, s <- max(s, F(s)), and now and then the rest are guessed from the
// latest step d:
//
// - If the bounds have nearly settled, a little more than s may be a U with F(U) <= U, which then
//   holds for ever. For e <- e/2 + 1 at s = 1.992, U = 2.008 gives F(U) = 2.004.
// - If they grow evenly, the last of n more rounds has U = s + n d. In a loop that spends no
//   level F is convex, so if it adds at most d at both s and U, it does so between them. That
//   settles e <- e + 1 for any n.

#include "passes/analysis/Recurrence.h"

#include "passes/analysis/Depth.h"

using namespace mlir;

namespace ringsmith {
namespace {

/// The share of its size by which a guess may loosen a bound.
constexpr long double looseness = 0.01;
/// Steps that are equal but for rounding differ by less than this share.
constexpr long double rounding = 1e-6;

/// The most that any number of each state gains.
rs::Amounts largestSteps(const StateBounds &from, const StateBounds &to) {
  rs::Amounts steps(from.size());
  for (auto [step, before, after] : llvm::zip(steps, from, to))
    for (auto [a, b] : llvm::zip(before, after))
      step = std::max(step, b - a);
  return steps;
}

/// Whether no number has gained more than `share` of its size.
bool isNear(const StateBounds &from, const StateBounds &to, long double share) {
  return llvm::equal(from, to, [&](const rs::Amounts &before, const rs::Amounts &after) {
    return llvm::equal(before, after,
                       [&](long double a, long double b) { return b - a <= share * std::abs(a); });
  });
}

/// Each number becomes `function(number, the same of other, state)`.
template <typename Function>
StateBounds combine(StateBounds bounds, const StateBounds &other, Function function) {
  for (auto [state, own, others] : llvm::enumerate(bounds, other))
    for (auto [a, b] : llvm::zip(own, others))
      a = function(a, b, state);
  return bounds;
}

/// The first kind of guess, from a round that took `bounds` to `next`. Steps that shrink by a ratio
/// r add up to 1 / (1 - r) of the latest, so these serve ratios up to 0.999.
std::optional<StateBounds> guessSettled(const StateBounds &bounds, const StateBounds &next,
                                        Round round) {
  for (const long double steps : {4, 64, 1024}) {
    StateBounds guess =
        combine(bounds, next, [&](auto a, auto b, size_t) { return a + steps * (b - a); });
    if (!isNear(bounds, guess, looseness))
      break;
    if (const FailureOr<StateBounds> then = round(guess, true);
        succeeded(then) && isNear(guess, *then, 0))
      return guess;
  }
  return std::nullopt;
}

/// The second kind, for the rounds that are `left`.
std::optional<StateBounds> guessEven(const StateBounds &bounds, const StateBounds &next,
                                     int64_t left, Round round) {
  const rs::Amounts steps = largestSteps(bounds, next);
  StateBounds guess = combine(bounds, bounds, [&](auto a, auto, size_t state) {
    return a + steps[state] * (1 + rounding) * static_cast<long double>(left);
  });
  const FailureOr<StateBounds> then = round(guess, true);
  const auto isEven = [](long double first, long double last) {
    return first * (1 - looseness) <= last && last <= first * (1 + rounding);
  };
  if (succeeded(then) && llvm::equal(steps, largestSteps(guess, *then), isEven))
    return guess;
  return std::nullopt;
}

} // namespace

FailureOr<StateBounds> boundRounds(rs::RepeatOp loop, StateBounds bounds, Round round) {
  const auto count = static_cast<int64_t>(std::max(loop.getCount(), loop.getCarriedRounds()));
  const bool isConvex = !spendsLevels(loop);
  for (int64_t reached = 1;; ++reached) {
    const FailureOr<StateBounds> now = round(bounds, false);
    if (failed(now))
      return failure();
    StateBounds next = combine(bounds, *now, [](auto a, auto b, size_t) { return std::max(a, b); });
    const int64_t left = count - reached;
    if (left == 0 || next == bounds)
      return bounds;

    // A guess costs a round, so there is one only when the rounds have doubled.
    if (llvm::isPowerOf2_64(reached) && left > 2) {
      std::optional<StateBounds> guess = guessSettled(bounds, next, round);
      if (!guess && isConvex)
        guess = guessEven(bounds, next, left, round);
      if (guess)
        return std::move(*guess);
    }
    bounds = std::move(next);
  }
}

} // namespace ringsmith
