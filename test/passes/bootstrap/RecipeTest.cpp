#include "passes/bootstrap/Recipe.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

namespace ringsmith::bootstrap {
namespace {

constexpr long double turn = 2 * std::numbers::pi_v<long double>;

long double sineOf(const Sine &sine, long double periods) {
  const long double angle = std::acos((periods - 0.25L) / sine.reach);
  long double value = 0;
  for (size_t n = 0; n < sine.coefficients.size(); ++n)
    value += sine.coefficients[n] * std::cos(n * angle);
  for (unsigned doubling = 0; doubling < sine.doublings; ++doubling)
    value = 2 * value * value - 1;
  return value;
}

TEST(Recipe, TheFitFollowsTheSineWithinItsError) {
  for (const uint32_t weight : {32, 64})
    for (int bits = 4; bits <= 40; bits += 3) {
      const Sine sine = chooseRecipe(1, 1, std::exp2(-bits), weight).value().sine;
      EXPECT_LE(sine.coefficients.size(), 31);
      // The coefficients are doubles, whose rounding the noise rules count.
      const long double rounding = std::ldexp(1e-15L, 2 * static_cast<int>(sine.doublings));
      for (int step = -2000; step <= 2000; ++step) {
        const long double periods = (sine.reach - 0.25L) * step / 2000;
        ASSERT_LE(std::abs(sineOf(sine, periods) - std::sin(turn * periods)),
                  sine.error + rounding);
      }
    }
}

// By the exact distribution of a sum of uniforms, in Python's fractions, the least reaches
// are 14.09 and 21.77.
TEST(Recipe, TheFitCoversAllMultiplesButOnceInTwoToThe76) {
  EXPECT_EQ(chooseRecipe(1, 1, 1e-3, 32).value().sine.reach, 14.125 + 0.25);
  EXPECT_EQ(chooseRecipe(1, 1, 1e-3, 64).value().sine.reach, 21.875 + 0.25);
}

TEST(Recipe, OnlyThePreciseOnesIterate) {
  EXPECT_EQ(chooseRecipe(1, 1, 0x1p-20, 32).value().magnification, 1);
  EXPECT_GT(chooseRecipe(1, 1, 0x1p-21, 32).value().magnification, 1);
  EXPECT_FALSE(chooseRecipe(1, 1, 0x1p-45, 32));
}

TEST(Recipe, TheSineRisesAsFarAsASlotMayReach) {
  for (const double reach : {1.0, 30.0, 1e3, 1e6})
    EXPECT_GE(chooseRecipe(1, reach, 1e-2, 32).value().period, 4 * reach);
}

TEST(Recipe, HigherSecurityTakesAHeavierSecret) {
  EXPECT_EQ(weightFor(1 << 15, 128), 32);
  EXPECT_EQ(weightFor(1 << 16, 128), 32);
  EXPECT_EQ(weightFor(1 << 16, 192), 64);
  EXPECT_EQ(weightFor(1 << 16, 256), 64);
}

} // namespace
} // namespace ringsmith::bootstrap
