// Chooses scheme, ring and packing, by sketching the circuit under each and comparing costs.

#pragma once

#include "passes/driver/Attempts.h"

namespace ringsmith {

/// One way to run the circuit that was found to work.
struct Alternative {
  SchemeKind scheme;
  AxisOrder order;
  uint32_t degree, cyclotomic;
  /// Seconds, as `rlwe::costOf` counts them; for each row if the circuit takes any number.
  double cost;
};

struct Choice {
  /// The circuit in rlwe ops, with its chain.
  OwnedCircuit circuit;
  /// The cheapest first.
  std::vector<Alternative> alternatives;
};

/// `circuit` is in normal form. Fails with a diagnostic.
mlir::FailureOr<Choice> search(rs::CircuitOp circuit);

/// Reads an earlier manifest, and notes on a traced circuit what the early passes need of it.
mlir::FailureOr<Manifest> adoptManifest(rs::CircuitOp circuit, llvm::StringRef text);

/// Lowers `circuit`, in normal form, so that it takes the keys and ciphertexts of `earlier`.
mlir::FailureOr<Choice> followManifest(rs::CircuitOp circuit, const Manifest &earlier);

} // namespace ringsmith
