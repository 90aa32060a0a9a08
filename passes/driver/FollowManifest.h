// Compiles a circuit so that it takes the keys and ciphertexts of an earlier one.

#pragma once

#include "passes/driver/Choice.h"
#include "runtime/plan/Plan.h"

#include "llvm/ADT/BitVector.h"

namespace ringsmith {

/// Reads an earlier manifest, and notes on a traced circuit what the early passes need of it.
mlir::FailureOr<Manifest> adoptManifest(rs::CircuitOp circuit, llvm::StringRef text);

/// Like `search`, but so that `circuit` takes the keys and ciphertexts of `earlier`.
mlir::FailureOr<Choice> followManifest(rs::CircuitOp circuit, bool bootstraps,
                                       const Manifest &earlier);

/// Has `plan` take the rows that the clients of `earlier` send. Fails if it `reads` others.
mlir::LogicalResult followSentRows(rs::CircuitOp circuit, Plan &plan, const llvm::BitVector &reads,
                                   const Manifest &earlier);

/// Gives `plan` the keys and the secret inputs of `earlier` that it has no use for itself.
void joinManifest(Plan &plan, const Manifest &earlier);

} // namespace ringsmith
