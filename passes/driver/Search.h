// Chooses scheme, ring and packing, by sketching the circuit under each and comparing prices.

#pragma once

#include "passes/driver/Attempts.h"
#include "passes/rlwe/Price.h"
#include "runtime/plan/Plan.h"

namespace ringsmith {

/// One way to run the circuit that was found to work.
struct Alternative {
  /// Of a circuit in rlwe ops, with its chain.
  explicit Alternative(rs::CircuitOp circuit);

  SchemeKind scheme;
  uint32_t degree, cyclotomic;
  rs::PackingAttr packing;
  bool paired = false;
  /// Of the inputs' modulus.
  double bitsPerLevel = 0;
  rlwe::Price price;
};

struct Choice {
  const rlwe::Price &price() const { return alternatives.front().price; }
  /// Takes the alternatives of `other`. If its circuit is the cheaper, takes that, and says so.
  bool merge(Choice other);

  /// The circuit in rlwe ops, with its chain.
  OwnedCircuit circuit;
  /// The cheapest first.
  std::vector<Alternative> alternatives;
};

/// `circuit` is in normal form, and the chosen one is a sketch. Fails with a diagnostic. It may
/// pass over all that cannot beat a `rival`, and then fail too.
mlir::FailureOr<Choice> search(rs::CircuitOp circuit, const Alternative *rival = nullptr);

/// Reads an earlier manifest, and notes on a traced circuit what the early passes need of it.
mlir::FailureOr<Manifest> adoptManifest(rs::CircuitOp circuit, llvm::StringRef text);

/// Like `search`, but so that `circuit` takes the keys and ciphertexts of `earlier`.
mlir::FailureOr<Choice> followManifest(rs::CircuitOp circuit, const Manifest &earlier);

/// Has `plan` take the rows that the clients of `earlier` send. Fails if it `reads` others.
mlir::LogicalResult followSentRows(rs::CircuitOp circuit, Plan &plan, const llvm::BitVector &reads,
                                   const Manifest &earlier);

} // namespace ringsmith
