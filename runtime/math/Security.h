// The distributions of secrets and errors, and the moduli that are secure under them.

#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

namespace ringsmith {

/// Errors are centred binomial over 21 pairs of coins, so their deviation is 3.24.
inline constexpr unsigned errorCoinPairs = 21;
inline constexpr double errorVariance = errorCoinPairs / 2.0;

/// Secrets, and the masks of public-key encryption, are uniform over {-1, 0, 1}.
inline constexpr double ternaryVariance = 2.0 / 3;

/// Noise grows with the largest |s(zeta)|^2 over the roots of the ring's polynomial. Key generation
/// redraws a secret that exceeds this, about one in five, and the noise bounds rely on it.
inline double secretPeakSquared(uint32_t degree) {
  return (std::log(degree) + 1) * degree * ternaryVariance;
}

/// The largest log2(QP) that gives `security` bits, or 0 if none does. From "Security Guidelines
/// for Implementing Homomorphic Encryption" (Bossuat et al., 2024): uniform ternary secrets,
/// classical attacks.
inline unsigned maxModulusBits(uint32_t degree, unsigned security) {
  constexpr std::array<std::array<unsigned, 8>, 3> table{{
      {26, 53, 106, 214, 430, 868, 1747, 3523},
      {0, 36, 73, 147, 297, 597, 1199, 2411},
      {0, 27, 56, 114, 230, 462, 929, 1866},
  }};
  if (degree < (1U << 10) || degree > (1U << 17))
    return 0;
  return table.at(security / 64 - 2).at(std::bit_width(degree) - 11);
}

/// The same for a secret with only `weight` coefficients that are not 0, each 1 or -1. From the
/// 2026 tables of github.com/jdumezy/sparse-key-estimate. Nothing is interpolated.
inline unsigned maxSparseModulusBits(uint32_t degree, uint32_t weight, unsigned security) {
  struct Entry {
    uint32_t degree, weight;
    std::array<unsigned, 3> bits;
  };
  constexpr std::array<Entry, 4> table{{
      {1 << 14, 32, {77, 0, 0}},
      {1 << 15, 32, {164, 0, 0}},
      {1 << 16, 32, {349, 43, 0}},
      {1 << 16, 64, {961, 378, 167}},
  }};
  for (const Entry &entry : table)
    if (entry.degree == degree && entry.weight == weight)
      return entry.bits.at(security / 64 - 2);
  return 0;
}

} // namespace ringsmith
