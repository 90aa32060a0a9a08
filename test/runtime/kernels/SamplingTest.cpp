// The samplers cannot be seeded, so each bound is wide enough to fail less than once in 10^9 runs.

#include "runtime/kernels/Sampling.h"

#include "runtime/math/Security.h"
#include "test/runtime/kernels/Oracle.h"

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

/// The coefficients of the polynomials of one draw, as a back end makes them.
std::vector<int64_t> drawn(Target target, Distribution distribution) {
  constexpr uint32_t length = 1 << 16, rows = count / length;
  const Ring ring{length, 0, Transform::Ntt, oracle::primesFor(length, 1)};
  const auto backend = makeBackend(target, ring, rows);
  backend->sample({distribution, SecretSeed().key, 0, rows, 1, {0}});
  oracle::Words words(count);
  backend->download(0, words);
  std::vector<int64_t> samples(words.begin(), words.end());
  for (int64_t &sample : samples)
    sample -= sample > ring.primes[0] / 2 ? ring.primes[0] : 0;
  return samples;
}

void expectIndependent(Target target, Distribution distribution, double variance) {
  const auto samples = drawn(target, distribution);
  // The next coefficient, that of the next thread, and that of the next polynomial.
  for (const size_t lag : {1, 8, 1 << 16})
    expectUncorrelated(samples, samples, lag, variance);
  expectUncorrelated(samples, drawn(target, distribution), 0, variance);
}

using Draws = oracle::OnEachTarget;

INSTANTIATE_TEST_SUITE_P(Sampling, Draws, testing::Values(Target::Cpu, Target::Cuda),
                         Draws::nameOf);

TEST_P(Draws, MasksAreUniform) {
  expectFrequencies(drawn(GetParam(), Distribution::Ternary),
                    {{-1, 1.0 / 3}, {0, 1.0 / 3}, {1, 1.0 / 3}});
  expectIndependent(GetParam(), Distribution::Ternary, ternaryVariance);
}

// The host's streams are libsodium's. Nearly half of the words are rejected under the least primes.
TEST_P(Draws, FollowTheHostsStreams) {
  const Positions primes{0, 1, 3};
  const uint64_t large = UINT64_MAX - 58;
  for (const auto [degree, cyclotomic] : {std::pair(1024U, 0U), {1U << 15, 0U}, {1024U, 1285U}})
    for (const auto [distribution, weight] : {std::pair(Distribution::Uniform, uint64_t{0}),
                                              {Distribution::Ternary, 0},
                                              {Distribution::Errors, 0},
                                              {Distribution::Errors, large}}) {
      Ring ring{degree, cyclotomic, Transform::Ntt, {}};
      ring.primes = oracle::primesFor(ring.length(), 4);
      const Seed key = freshSeed();
      const size_t length = ring.length();
      oracle::Words words(9 * length, 7);
      oracle::Words expected = words;
      for (uint32_t polynomial = 0; polynomial < 2; ++polynomial)
        for (size_t limb = 0; limb < primes.size(); ++limb) {
          const uint32_t p = ring.primes[primes[limb]];
          const auto row =
              std::span(expected).subspan((1 + 4 * polynomial + limb) * length, length);
          std::ranges::fill(row, weight == 0 ? 0 : 7);
          const auto small = expandSmall(distribution, key, 5 + polynomial, ring.degree);
          for (size_t k = 0; k < ring.degree; ++k)
            row[k] =
                oracle::modulo(row[k] + mpz_class(std::max<uint64_t>(weight, 1)) * small[k], p);
          if (distribution == Distribution::Uniform)
            expandSeed(key, 5 + polynomial, primes[limb], p, row.first(ring.degree));
        }
      const auto backend = makeBackend(GetParam(), ring, 9);
      backend->upload(0, words);
      backend->sample({distribution, key, 1, 2, 4, primes, 5, weight});
      backend->download(0, words);
      EXPECT_TRUE(words == expected) << length << " " << static_cast<int>(distribution);
    }
}

TEST(Sampling, TernaryIsUniform) {
  const auto samples = sampleTernary(count);
  expectFrequencies(samples, {{-1, 1.0 / 3}, {0, 1.0 / 3}, {1, 1.0 / 3}});
  expectUncorrelated(samples, samples, 1, ternaryVariance);
  expectUncorrelated(samples, sampleTernary(count), 0, ternaryVariance);
}

TEST_P(Draws, ErrorsAreBinomial) {
  std::map<int64_t, double> probabilities;
  double probability = 0x1p-42;
  for (int heads = 0; heads <= 42; ++heads) {
    probabilities[heads - 21] = probability;
    probability *= (42.0 - heads) / (heads + 1);
  }
  expectFrequencies(drawn(GetParam(), Distribution::Errors), probabilities);
  expectIndependent(GetParam(), Distribution::Errors, errorVariance);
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
