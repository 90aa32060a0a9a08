// The samplers cannot be seeded, so each bound is wide enough to fail less than once in 10^9 runs.

#include "runtime/client/Sampling.h"

#include "runtime/math/Security.h"

#include <gtest/gtest.h>

#include <map>

namespace ringsmith {
namespace {

constexpr size_t count = 1 << 20;

/// Every outcome that is expected at least 100 times is within 7 deviations of that.
void expectFrequencies(const auto &samples, const std::map<int64_t, double> &probabilities) {
  std::map<int64_t, double> seen;
  for (const auto sample : samples)
    ++seen[sample];
  for (const auto &[outcome, times] : seen)
    ASSERT_TRUE(probabilities.contains(outcome)) << outcome;
  for (const auto &[outcome, probability] : probabilities) {
    const double expected = probability * samples.size();
    if (expected >= 100)
      EXPECT_NEAR(seen[outcome], expected, 7 * std::sqrt(expected)) << outcome;
  }
}

void expectUncorrelated(const auto &a, const auto &b, size_t lag, double variance) {
  double sum = 0;
  for (size_t i = lag; i < count; ++i)
    sum += a[i] * b[i - lag];
  EXPECT_NEAR(sum / variance, 0, 7 * std::sqrt(count));
}

TEST(Sampling, TernaryIsUniform) {
  const auto samples = sampleTernary(count);
  expectFrequencies(samples, {{-1, 1.0 / 3}, {0, 1.0 / 3}, {1, 1.0 / 3}});
  expectUncorrelated(samples, samples, 1, ternaryVariance);
  expectUncorrelated(samples, sampleTernary(count), 0, ternaryVariance);
}

TEST(Sampling, ErrorsAreBinomial) {
  std::map<int64_t, double> probabilities;
  double probability = 0x1p-42;
  for (int heads = 0; heads <= 42; ++heads) {
    probabilities[heads - 21] = probability;
    probability *= (42.0 - heads) / (heads + 1);
  }
  const auto samples = sampleErrors(count);
  expectFrequencies(samples, probabilities);
  expectUncorrelated(samples, samples, 1, errorVariance);
  expectUncorrelated(samples, sampleErrors(count), 0, errorVariance);
}

TEST(Sampling, FloodingIsGaussian) {
  std::map<int64_t, double> probabilities;
  for (int bin = -40; bin < 40; ++bin)
    probabilities[bin] = (std::erf((bin + 1) / std::sqrt(32)) - std::erf(bin / std::sqrt(32))) / 2;
  const auto samples = sampleGaussian(count);
  std::vector<int64_t> bins;
  for (const double sample : samples)
    bins.push_back(static_cast<int64_t>(std::floor(4 * sample)));
  expectFrequencies(bins, probabilities);
  expectUncorrelated(samples, samples, 1, 1);
}

TEST(Sampling, SeedsExpandUniformly) {
  std::map<int64_t, double> probabilities;
  for (int residue = 0; residue < 257; ++residue)
    probabilities[residue] = 1.0 / 257;
  const Seed seed = freshSeed();
  const auto expand = [&](uint32_t polynomial, uint32_t position) {
    std::vector<uint32_t> residues(count);
    expandSeed(seed, polynomial, position, 257, residues);
    return residues;
  };
  expectFrequencies(expand(0, 0), probabilities);
  EXPECT_EQ(expand(1, 2), expand(1, 2));
  EXPECT_NE(expand(1, 2), expand(1, 1));
  EXPECT_NE(expand(1, 2), expand(2, 2));
}

// ChaCha20's stream for a key and nonce of zeros begins 76 b8 e0 ad a0 f1 3d 90.
TEST(Sampling, SeedsExpandByChaCha20) {
  std::array<uint32_t, 2> residues{};
  expandSeed({}, 0, 0, 1073741789, residues);
  EXPECT_EQ(residues, (std::array{0x2de0b876U, 0x103df1a0U}));
}

} // namespace
} // namespace ringsmith
