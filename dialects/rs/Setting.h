// A circuit's ring and chain as plain values, for passes to try changes on.

#pragma once

#include "dialects/rs/Rs.h"

namespace ringsmith::rs {

/// Ops name their keys by Galois elements. Those are odd, so even numbers are free to name the
/// others: `relinearizationKey`, and these two of a bootstrap.
inline constexpr uint32_t toSparseKey = 2, fromSparseKey = 4;

/// The key that `name` stands for.
SwitchingKey keyNamed(uint32_t name, const Gadget &gadget);

/// Scheme, ring and plaintext space are set first, and the primes last.
struct Setting : Parameters {
  Setting() = default;
  /// The circuit must have a ring.
  explicit Setting(CircuitOp circuit);

  /// Sets the circuit's ring, and its chain if there are levels.
  void attachTo(CircuitOp circuit) const;

  /// The ring's primes, and then the auxiliary ones.
  std::vector<uint32_t> allPrimes() const;
  /// The product of some primes, and its logarithm.
  long double product(Window window) const;
  double bits(Window window) const { return static_cast<double>(std::log2(product(window))); }
  Window all() const { return {0, static_cast<uint32_t>(ring.primes.size())}; }

  /// Of the gadgets that serve `level` and have a key for each of `galois`, the one with the fewest
  /// primes; or null.
  const Gadget *gadgetFor(unsigned level, llvm::ArrayRef<uint32_t> galois) const;

  /// Whether the tables allow its primes, and those of its key under the sparse secret.
  bool isSecureAt(uint32_t bitsOfSecurity) const;

  /// From level 0 up.
  std::vector<Level> levels;
  std::vector<SwitchingKey> keys;
  std::vector<uint32_t> auxiliaryPrimes;
};

KeyAttr attributeOf(mlir::MLIRContext *context, const SwitchingKey &key);

} // namespace ringsmith::rs
