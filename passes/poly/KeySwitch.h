// Spells out hybrid key switches.

#pragma once

#include "passes/schemes/Scheme.h"

namespace ringsmith::poly {

/// result[row] += ciphertext[column], with the automorphism `galois` and then the key `key`. The
/// key 1 stands for none.
struct Switch {
  int64_t row, column;
  int32_t galois;
  uint32_t key;
};

/// Builds the switches of one op, whose ciphertexts have the primes `own`.
class KeySwitcher {
public:
  KeySwitcher(PolyBuilder &builder, const Scheme &scheme, rlwe::KeySwitchOpInterface op);

  /// P times the `batch` sums of `switches`, modulo the extended primes. `input` has ciphertexts of
  /// `degree`, with their own primes, or else in that extended form themselves.
  mlir::Value extendedSums(mlir::Value input, unsigned degree, int64_t batch,
                           llvm::ArrayRef<Switch> switches);
  mlir::Value divideByP(mlir::Value value) { return builder.to<ModDownOp>(value, own); }

  const Gadget &gadget;
  const Positions own, extended;

private:
  mlir::Value keys(llvm::ArrayRef<uint32_t> galois);

  PolyBuilder &builder;
  int64_t parts;
  const Scheme &scheme;
  /// Where the gadget's digits end among the own primes.
  std::vector<int32_t> digitEnds;
};

} // namespace ringsmith::poly
