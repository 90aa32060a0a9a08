// The ring that kernels compute in.

#pragma once

#include <cstdint>
#include <vector>

namespace ringsmith {

enum class Transform : uint8_t { Ntt, Dgt };

/// Kernels work on rows: a row is one polynomial modulo one prime, as `length` words in [0, p).
struct Ring {
  /// The degree of the ring's polynomial, a power of two from 8 to 2^17.
  uint32_t degree = 0;
  /// 0 for X^degree + 1. Otherwise m, for the cyclotomic polynomial Phi_m, where m divides 65535.
  uint32_t cyclotomic = 0;
  Transform transform = Transform::Ntt;
  /// Distinct primes under 2^30, each 1 modulo 2 * length(). Jobs name them by their position.
  std::vector<uint32_t> primes;

  /// Transforms and products are those of X^length + 1. Under Phi_m a row has twice the degree,
  /// so that the product of two reduced polynomials does not wrap.
  uint32_t length() const { return cyclotomic != 0 ? 2 * degree : degree; }
};

} // namespace ringsmith
