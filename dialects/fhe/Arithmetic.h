// The one arithmetic in which a circuit computes, and its constants.

#pragma once

#include "dialects/fhe/Table.h"

namespace ringsmith::fhe {

/// A number that the compiler has computed, and a bound on its distance from the exact one.
struct Rounded {
  Scalar value;
  double error = 0;

  bool operator==(const Rounded &) const = default;
};

struct Arithmetic {
  /// These take the centred residue, or round to a double what is not an int64. A result that
  /// neither of the two can hold is not finite, and nor is anything computed from it.
  Scalar reduce(Scalar x) const;
  Rounded add(Rounded a, Rounded b) const;
  Rounded mul(Rounded a, Rounded b) const;

  bool exact = false;
  /// t if modular, or else 0.
  uint64_t modulus = 0;
};

} // namespace ringsmith::fhe
