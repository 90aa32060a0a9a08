// The ring that kernels compute in.

#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace ringsmith {

enum class Transform : uint8_t { Ntt, Dgt };

/// Primes, by their positions in a ring's list, ascending.
using Positions = std::vector<uint32_t>;

/// The primes at the positions [first, end).
struct Window {
  uint32_t first = 0, end = 0;

  uint32_t size() const { return end - first; }
  bool contains(Window other) const { return first <= other.first && other.end <= end; }
  /// The least window that contains both.
  Window hull(Window other) const {
    return {std::min(first, other.first), std::max(end, other.end)};
  }
  Positions positions() const {
    Positions list(size());
    std::iota(list.begin(), list.end(), first);
    return list;
  }

  bool operator==(const Window &) const = default;
};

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
  std::span<const uint32_t> primesIn(Window window) const {
    return std::span(primes).subspan(window.first, window.size());
  }

  bool operator==(const Ring &) const = default;
};

} // namespace ringsmith
