// The user's options and the compiler's choices, as the module's attributes hold them.

#pragma once

#include "dialects/poly/Poly.h"
#include "passes/schemes/Circuit.h"
#include "runtime/format/Manifest.h"

#include <optional>

namespace ringsmith {

/// `rs.options`.
struct Options {
  explicit Options(mlir::ModuleOp module);

  std::string scheme, transform, layout, manifest;
  uint32_t security;
  bool insecure, shareResults, standardRing;
  std::optional<uint32_t> ringDegree, logQ, logP, digits;
};

/// `rlwe.parameters`. Scheme, ring and plaintext space are set first, and the primes last.
struct Setting : Parameters {
  Setting() = default;
  explicit Setting(mlir::ModuleOp module);
  void attachTo(mlir::ModuleOp module) const;

  /// The positions of the primes of a level, and of those of P.
  poly::Primes primesAt(unsigned level) const;
  poly::Primes specialPositions() const;
  /// The ends of the digits that a ciphertext of `level` has.
  std::vector<int32_t> digitsAt(unsigned level) const;
  /// The ring's primes, and then the auxiliary ones.
  std::vector<uint32_t> allPrimes() const;
  /// The product of the primes at positions [begin, end).
  long double product(size_t begin, size_t end) const;

  /// From level 0 up.
  std::vector<Level> levels;
  /// Primes that no ciphertext or key has, and so count for no security.
  std::vector<uint32_t> auxiliaryPrimes;
};

} // namespace ringsmith
