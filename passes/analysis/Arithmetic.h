// The one arithmetic in which a circuit computes, and its constants.

#pragma once

#include "passes/analysis/Table.h"

namespace ringsmith::fhe {

struct Arithmetic {
  /// That of the module which is or holds `op`. It is approximate unless the module says otherwise.
  static Arithmetic of(mlir::Operation *op);

  /// These round to a double, or take the centred residue. A result that neither a double nor an
  /// int64 can hold is not finite, and nor is anything computed from it.
  Scalar reduce(Scalar x) const;
  Scalar add(Scalar a, Scalar b) const { return reduce(a + b); }
  Scalar mul(Scalar a, Scalar b) const;

  bool exact = false;
  /// t if modular, or else 0.
  uint64_t modulus = 0;
};

} // namespace ringsmith::fhe
