// Modular arithmetic on 64-bit words, for set-up. None of it runs in constant time.

#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace ringsmith {

/// Lazy butterflies keep values under 4p in 32 bits, and sixteen products fit 64 bits.
inline constexpr unsigned maxPrimeBits = 30;

inline uint64_t mulMod(uint64_t a, uint64_t b, uint64_t modulus) {
  return static_cast<uint64_t>(static_cast<__uint128_t>(a) * b % modulus);
}

/// The residue of `value` in [0, modulus).
inline uint64_t residue(__int128_t value, uint64_t modulus) {
  const __int128_t remainder = value % modulus;
  return static_cast<uint64_t>(remainder < 0 ? remainder + modulus : remainder);
}

/// The representative of the residue `value` in (-modulus/2, modulus/2].
inline int64_t centred(uint64_t value, uint64_t modulus) {
  return static_cast<int64_t>(value > modulus / 2 ? value - modulus : value);
}

uint64_t powMod(uint64_t base, uint64_t exponent, uint64_t modulus);

/// The inverse of `value`, which must be coprime to `modulus`.
uint64_t inverseMod(uint64_t value, uint64_t modulus);

bool isPrime(uint64_t value);

/// The `count` largest primes under 2^30 that suit rows of `length` words, or all if they are
/// fewer.
std::vector<uint32_t> transformPrimes(uint32_t length, size_t count);

} // namespace ringsmith
