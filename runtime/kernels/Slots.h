// The order of words in a transformed row. Keys and ciphertexts are saved so: it never changes.
//
// Let n be the row's length, x the least quadratic non-residue modulo p, psi = x^((p - 1) / 2n),
// and r = psi^(n/2), a square root of -1. Let rev(k) reverse the bits of a position k.
//
// NTT: for k < n, word k is a(psi^(2 rev(k) + 1)).
//
// DGT: the row is folded to z(X) = sum_j (a_j + i a_(j + n/2)) X^j over Z_p[i], and twisted by
// h = (psi + 1/psi) / 2 + i (psi - 1/psi) / 2r, for which h^(n/2) = i. For k < n/2, words k and
// k + n/2 are the real and the imaginary part of z(h psi^(4 rev(k))). It follows that
// real +- r * imaginary = a(psi^(4 rev(k) +- 1)).

#pragma once

#include "runtime/math/Modular.h"

namespace ringsmith {

/// Reverses the low `bits` bits of `x`, and drops the others.
RINGSMITH_INLINE uint32_t reverseBits(uint32_t x, unsigned bits) {
#ifdef __CUDA_ARCH__
  return __brev(x) >> (32 - bits);
#else
  x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
  x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
  x = (x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f);
  return __builtin_bswap32(x) >> (32 - bits);
#endif
}

/// The word of a's NTT that word k of a(X^galois)'s equals. Rows have 2^bits words.
RINGSMITH_INLINE uint32_t nttSource(uint32_t k, uint32_t galois, unsigned bits) {
  return reverseBits(galois * (2 * reverseBits(k, bits) + 1) >> 1, bits);
}

/// The slot of a's DGT that holds the value of a(X^galois) at psi^(4 rev(k) + side), side = +-1.
RINGSMITH_INLINE uint32_t dgtSource(uint32_t k, int side, uint32_t galois, unsigned bits) {
  return reverseBits((galois * (4 * reverseBits(k, bits - 1) + side) + 1) >> 2, bits - 1);
}

} // namespace ringsmith
