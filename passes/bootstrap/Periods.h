// After how many slots each ciphertext repeats. The shorter that period, the smaller the matrices
// of its bootstrap.

#pragma once

#include "dialects/rlwe/Rlwe.h"

namespace ringsmith::bootstrap {

/// For each ciphertext of `circuit`, log2 of a period that it is sure to have, and at least 1.
llvm::DenseMap<mlir::Value, unsigned> periodBitsOf(rs::CircuitOp circuit);

/// The largest of those.
unsigned slotBitsOf(rs::CircuitOp circuit);

} // namespace ringsmith::bootstrap
