// The constants of a base conversion.

#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace ringsmith {

/// The lists of a `ConvertJob` that takes x modulo Q to its centred representative modulo each
/// target prime. Within 2^-16 * Q of +-Q/2, either representative may be taken.
struct Conversion {
  /// `from` and `to` are the primes themselves, not their positions.
  Conversion(std::span<const uint32_t> from, std::span<const uint32_t> to);

  /// (Q/q_i)^-1 mod q_i.
  std::vector<uint32_t> factors;
  /// For each p_j: Q/q_i mod p_j for each i, then -Q mod p_j.
  std::vector<uint32_t> matrix;
};

} // namespace ringsmith
