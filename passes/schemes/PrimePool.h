// The primes that a ring can use, handed out by size.

#pragma once

#include "runtime/format/Parameters.h"

#include <set>

namespace ringsmith {

/// Each prime is handed out once. The pool holds thousands of bits more than any secure modulus.
class PrimePool {
public:
  explicit PrimePool(const Parameters &parameters);

  /// The fewest primes whose product has at least `bits`, and as little more as they can. There is
  /// always one.
  std::vector<uint32_t> atLeast(double bits);
  /// The fewest primes whose product comes near `bits` from below; none if every prime is larger.
  std::vector<uint32_t> atMost(double bits);
  /// The largest primes that are left.
  std::vector<uint32_t> largest(size_t count);

  /// The size of the smallest prime that is left.
  double leastBits() const;

private:
  /// The nearest prime that is left, from 2^bits on in the given direction, or 0.
  uint32_t search(double bits, bool upwards) const;

  uint32_t step;
  uint64_t plainModulus;
  std::set<uint32_t> taken;
};

/// log2 of the product of `primes`.
double bitsOf(std::span<const uint32_t> primes);

} // namespace ringsmith
