#include "passes/fhe/Sign.h"

#include <gtest/gtest.h>

#include <random>

namespace ringsmith::fhe {
namespace {

/// By T_n(x) = cos(n acos x), with as much noise as each stage allows, up or down.
long double apply(const SignChain &chain, long double x, std::mt19937 &random) {
  for (const SignStage &stage : chain.stages) {
    EXPECT_LE(std::abs(x), 1 + 1e-14L);
    const long double angle = std::acos(std::clamp(x, -1.0L, 1.0L));
    x = 0;
    for (auto [n, coefficient] : llvm::enumerate(stage.polynomial.coefficients))
      x += coefficient.real() * std::cos(n * angle);
    if (&stage != &chain.stages.back())
      x = 2 * (x + (random() % 2 == 0 ? stage.allowed : -stage.allowed));
  }
  return x;
}

TEST(Sign, HoldsOutsideItsGapAndStaysBoundedInside) {
  std::mt19937 random(0);
  for (const double gap : {0.4, 1e-2, 1e-5, 1e-11})
    for (const double error : {1e-2, 1e-6, 1e-12}) {
      const SignChain chain = signChain(gap, error).value_or(SignChain());
      ASSERT_FALSE(chain.stages.empty()) << gap << " " << error;
      for (int step = 0; std::pow(1.01L, -step) > gap / 100; ++step) {
        const long double x = std::pow(1.01L, -step);
        const long double sign = apply(chain, x, random);
        ASSERT_LE(std::abs(sign), 1 + error);
        ASSERT_GE(sign, x >= gap ? 1 - error : -2) << x << " " << gap << " " << error;
      }
    }
}

TEST(Sign, MakesACorner) {
  std::mt19937 random(0);
  for (const double error : {0.05, 0x1p-7, 0x1p-13, 1e-9}) {
    const SignChain chain = cornerChain(error).value_or(SignChain());
    ASSERT_FALSE(chain.stages.empty());
    for (int step = 0; std::pow(1.003L, -step) > error / 10; ++step) {
      const long double x = std::pow(1.003L, -step);
      ASSERT_LE(std::abs(x * (1 - apply(chain, x, random)) / 2), error);
    }
  }
}

} // namespace
} // namespace ringsmith::fhe
