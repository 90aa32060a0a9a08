// From a straight run of poly ops to its graph of rows.

#pragma once

#include "dialects/poly/Poly.h"
#include "dialects/rs/Setting.h"
#include "passes/emit/RowGraph.h"

namespace ringsmith::emit {

/// The values that keep their places in the arena, each as [polynomial][prime].
struct FixedRows {
  explicit FixedRows(rs::CircuitOp circuit);

  /// Inputs and plaintexts; the states of loops, which are their results too; and whatever is
  /// computed before a loop and read in it or after it.
  llvm::DenseMap<mlir::Value, Row> values;
  /// Where each output, and each first or next state of a loop, must go.
  llvm::DenseMap<mlir::OpOperand *, Row> uses;
  llvm::MapVector<mlir::Attribute, Row> keys;
  Row count = 0;
};

/// A value that a run must leave in fixed rows.
struct Store {
  mlir::Value value;
  Row first;
};

/// Expands poly ops, whose domains are assigned, into jobs. What they read from elsewhere is
/// `fixed`.
RowGraph buildRows(llvm::ArrayRef<mlir::Operation *> ops, llvm::ArrayRef<Store> stores,
                   const rs::Setting &setting, const FixedRows &fixed);

} // namespace ringsmith::emit
