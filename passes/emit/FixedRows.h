// The rows by which straight runs hand values on.

#pragma once

#include "dialects/poly/Poly.h"
#include "dialects/rs/Setting.h"
#include "passes/emit/RowGraph.h"

namespace ringsmith::emit {

/// The values that keep their places in the arena, each as [polynomial][prime].
struct FixedRows {
  explicit FixedRows(rs::CircuitOp circuit);

  /// Where the procedure of `call` leaves its result.
  Row resultOf(rs::CallOp call) const {
    return uses.at(&call.getCallee().getBody()->back().getOpOperand(0));
  }

  /// Inputs, plaintexts and totals; the states of loops, which are their results too; the arguments
  /// of procedures; and whatever is read in a later run than its own.
  llvm::DenseMap<mlir::Value, Row> values;
  /// Where each output, each share of a pool, each first or next state of a loop, each argument of
  /// a call and each result of a procedure must go.
  llvm::DenseMap<mlir::OpOperand *, Row> uses;
  llvm::MapVector<mlir::Attribute, Row> keys;
  Row count = 0;
};

} // namespace ringsmith::emit
