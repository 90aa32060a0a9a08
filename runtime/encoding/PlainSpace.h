// What a plaintext polynomial holds.

#pragma once

#include <cstdint>

namespace ringsmith {

/// There are four kinds, with N the ring's degree:
///
/// - Approximate (`modulus` is 0): N/2 complex slots. Slot j is the value at zeta^(5^j), so
///   X -> X^(5^r) moves slot j + r to slot j, and X -> X^(2N-1) conjugates.
/// - Exact, under X^N + 1: n = 2^slotBits slots, in the powers of X^(N/n). Every prime factor of
///   the modulus is 1 mod 2n, unless n is 1. The top bit of a slot's number is its row:
///   X -> X^(5^r) rotates both rows as above, and X -> X^(2N-1) swaps them.
/// - Bits, under Phi_m: one slot for each factor of Phi_m modulo 2. They do not rotate.
/// - Polynomials (`polynomialLength` is n): one slot, an element of Z_t[Y]/(Y^n + 1), Y = X^(N/n).
struct PlainSpace {
  /// t, under 2^64.
  uint64_t modulus = 0;
  uint32_t slotBits = 0;
  uint32_t polynomialLength = 0;

  bool exact() const { return modulus != 0; }
  bool operator==(const PlainSpace &) const = default;
};

/// How a message m is scaled inside a ciphertext whose phase is c0 + c1 * s modulo Q:
///
///   approximate:  phase     = round(real * m) + noise
///   exact:        t * phase = v modulo Q, where v is small and v = factor * m modulo t
///
/// The second form serves every exact scheme, and lets them share keys with CKKS. With
/// factor = -Q it is BFV's round(Q * m / t); with any other it is BGV's phase, divided by t.
struct Scale {
  double real = 1;
  uint64_t factor = 1;

  bool operator==(const Scale &) const = default;
};

} // namespace ringsmith
