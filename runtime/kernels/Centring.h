// From rows of residues to the centred integers that they stand for, as a back end does it for
// decryption. Both targets give the same bits.
//
// It takes Garner's mixed radix, with centred digits: x = d_0 + q_0 (d_1 + q_1 (d_2 + ...)). The
// digits past a small x are zero, so no large terms cancel in floating point.
//
// They are found as the ordinary digits of x + (Q - 1) / 2, each of which is (q_i - 1) / 2 larger.
// With the primes 5 and 7, x = -8 gives 9 = 4 + 5 * 1, and so the digits 4 - 2 and 1 - 3.

#pragma once

#include "runtime/kernels/Schedule.h"
#include "runtime/math/Modular.h"
#include "runtime/math/Multiplier.h"
#include "runtime/math/Secret.h"

namespace ringsmith {

/// Reads the first `Ring::degree` words of each row of some polynomials, and overwrites them.
struct Centring {
  /// `count` adjacent polynomials, each with a row for each of `primes`, the primes themselves.
  Row first;
  uint32_t count;
  std::span<const uint32_t> primes;
  /// Reals are divided by this.
  long double unit = 1;
  /// Unless this is 0, the coefficients are wanted modulo it, and times `factor`.
  uint64_t modulus = 0, factor = 1;
};

/// Reals are right to about 50 bits. One that no double holds is infinite or NaN.
struct Centred {
  Centred(const Centring &centring, size_t degree)
      : reals(centring.modulus == 0 ? centring.count * degree : 0),
        residues(centring.modulus != 0 ? centring.count * degree : 0),
        peaks(centring.modulus != 0 ? centring.count : 0) {}

  /// With no modulus: the coefficients, as [polynomial][degree].
  SecretVector<double> reals;
  /// With one: those, and the largest magnitude among each polynomial's reals.
  SecretVector<uint64_t> residues;
  SecretVector<double> peaks;
};

/// What digit i needs of its prime, and of the product of those before it, its *radix*.
struct Place {
  Prime p;
  /// A multiple of p that exceeds any digit, to keep a difference positive.
  uint32_t lift;
  /// The inverses of the earlier primes, as a list of `Factor`s.
  Offset divisions;
  /// The radix over twice the unit, and no more than the largest double. So a digit of 0 never
  /// meets an infinite weight, and any other still overflows.
  double halfWeight;
  /// The radix times the factor.
  Multiplier residue;

  /// A digit starts as `raised(residue)`, and each earlier digit is then peeled off in turn.
  RINGSMITH_INLINE uint32_t raised(uint32_t residue) const { return trim(residue + p / 2, p); }
  RINGSMITH_INLINE uint32_t peeled(uint32_t digit, uint32_t earlier, Factor<> division) const {
    return trim(multiply(digit + lift - earlier, division, p), p);
  }
  RINGSMITH_INLINE int32_t centred(uint32_t digit) const {
    return static_cast<int32_t>(digit - p / 2);
  }
};

/// Stores a `Place` for each prime among some tables.
Offset storePlaces(const Centring &centring, Schedule &tables);

} // namespace ringsmith
