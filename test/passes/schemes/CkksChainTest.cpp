#include "passes/schemes/CkksChain.h"

#include <gtest/gtest.h>

namespace ringsmith {
namespace {

constexpr double baseBits = 50;

Chain chainFor(double scaleBits, ChainStyle style) {
  PrimePool pool({.ring = {1 << 16, 0, Transform::Ntt, {}}, .plain = {}});
  return climb(std::vector(17, scaleBits), baseBits, {16, style, 0, 3523}, pool).value();
}

TEST(CkksChain, SixteenLevelsOfFortyBitsTakeAtMost660) {
  for (const bool fewPrimes : {false, true}) {
    const Chain chain = chainFor(40, {fewPrimes, /*windows=*/true});
    EXPECT_LE(chain.bits - baseBits, 660);
    for (const Rung &rung : chain.rungs)
      EXPECT_GE(std::log2(rung.scale.real), 39.75);
  }
  EXPECT_GT(chainFor(40, {/*fewPrimes=*/false, /*windows=*/false}).bits - baseBits, 700);
}

TEST(CkksChain, OneThatIsCutShortHasTooManyBits) {
  for (int step = 0; step < 43; ++step) {
    const double most = 200 + 7 * step;
    PrimePool pool({.ring = {1 << 10, 0, Transform::Ntt, {}}, .plain = {}});
    const ChainRequest request{29, {/*fewPrimes=*/true, /*windows=*/true}, 0, most};
    EXPECT_GT(climb(std::vector(30, 37.0), baseBits, request, pool).value().bits, most);
  }
}

TEST(CkksChain, EachRescaleGivesTheScaleBelow) {
  for (const double bits : {33, 40, 47}) {
    const Chain chain = chainFor(bits, {/*fewPrimes=*/false, /*windows=*/true});
    const auto frontBits = [&](const Rung &rung) {
      return bitsOf(std::span(chain.front).first(rung.front));
    };
    for (size_t level = 1; level < chain.rungs.size(); ++level) {
      const Rung &own = chain.rungs[level], &below = chain.rungs[level - 1];
      const double ratio = bitsOf(own.primes) + frontBits(own) - frontBits(below);
      EXPECT_NEAR(2 * std::log2(own.scale.real) - ratio, std::log2(below.scale.real), 1e-12);
    }
  }
}

} // namespace
} // namespace ringsmith
