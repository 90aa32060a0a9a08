// From polynomials with integer coefficients of any size to their rows of residues.

#pragma once

#include "runtime/math/Secret.h"

#include <cstdint>
#include <span>

namespace ringsmith {

/// A sum of limbs, each a public weight times a polynomial with 64-bit coefficients.
struct WidePolynomial {
  /// base^exponent * sum_i values[i] * X^(i * stride)
  struct Limb {
    SecretVector<int64_t> values;
    uint32_t stride = 1;
    uint64_t base = 1;
    unsigned exponent = 1;
  };

  /// Rounds each of `reals`, which are under 2^bits in magnitude.
  static WidePolynomial rounded(SecretVector<double> reals, uint32_t stride, unsigned bits);

  /// Fills `row` with the coefficients modulo `prime`.
  void reduce(uint32_t prime, std::span<uint32_t> row) const;

  std::vector<Limb> limbs;
};

} // namespace ringsmith
