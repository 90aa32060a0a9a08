// Reduction modulo Phi_m without products.
//
// As a power series, Phi_m is the product of (1 - X^d)^mu(m/d) over the divisors d of m. A factor
// is a pass of differences at stride d, and its inverse a pass of prefix sums. Phi_m is its own
// reversal, so the quotient is the row's upper half, read from the top, over Phi_m. The remainder
// is the lower half less quotient * Phi_m. Both series stop at the degree of Phi_m.

#pragma once

#include <cstdint>

namespace ringsmith {

/// The prime factors of 65535.
inline constexpr uint32_t fermatPrimes[] = {3, 5, 17, 257};

struct CyclotomicFactors {
  /// 65535 has sixteen divisors.
  static constexpr unsigned capacity = 16;

  uint32_t count = 0;
  uint32_t strides[capacity] = {};
  /// Whether 1 - X^stride is in the denominator of Phi_m.
  bool inverted[capacity] = {};

  /// Those of Phi_m that matter below `degree`.
  CyclotomicFactors(uint32_t m, uint32_t degree) {
    for (unsigned subset = 0; subset < capacity; ++subset) {
      uint32_t cofactor = 1;
      for (unsigned k = 0; k < 4; ++k)
        cofactor *= subset >> k & 1 ? fermatPrimes[k] : 1;
      const uint32_t stride = m / cofactor;
      if (m % cofactor == 0 && stride != 0 && stride < degree) {
        strides[count] = stride;
        inverted[count++] = __builtin_parity(subset) != 0;
      }
    }
  }
};

} // namespace ringsmith
