// From rows of residues to the centred integers that they stand for.

#pragma once

#include "runtime/math/Secret.h"

#include <span>

namespace ringsmith {

struct CentredCoefficients {
  /// `rows` is [prime][length], and is overwritten. Only the first `degree` of each row are read.
  CentredCoefficients(std::span<uint32_t> rows, std::span<const uint32_t> primes, uint32_t degree,
                      uint64_t modulus, long double unit = 1);

  /// Over `unit`, and right to about 50 bits. One that no double holds is infinite or NaN.
  SecretVector<double> reals;
  /// Modulo `modulus`, unless that is 0.
  SecretVector<uint64_t> residues;
};

} // namespace ringsmith
