// The clean-ups that the passes on arrays share.

#pragma once

#include "dialects/fhe/Builder.h"

namespace ringsmith::fhe {

/// Gives each op's folder and canonicalization pattern one try. Returns whether any took it.
bool simplify(rs::CircuitOp circuit);

/// Removes dead and repeated ops, moves those that never change out of loops, and brings types up
/// to date: a value that no longer depends on a secret is public.
void tidy(rs::CircuitOp circuit);

/// Gives all values of `circuit` that element type. Secrets stay secret.
void setElement(rs::CircuitOp circuit, mlir::Type element);

inline void replace(mlir::Operation *op, mlir::Value value) {
  op->getResult(0).replaceAllUsesWith(value);
  op->erase();
}

} // namespace ringsmith::fhe
