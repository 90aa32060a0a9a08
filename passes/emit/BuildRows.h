#pragma once

#include "passes/emit/RowGraph.h"
#include "passes/schemes/Setting.h"

namespace ringsmith::emit {

/// Where the values that no job computes lie in the arena, as [polynomial][prime]: the arguments,
/// keys and plaintexts. And where the results must go.
struct FixedRows {
  explicit FixedRows(mlir::func::FuncOp circuit);

  llvm::DenseMap<mlir::Value, Row> values;
  std::vector<Row> results;
  Row count = 0;
};

/// Expands a circuit of poly ops, whose domains are assigned, into jobs.
RowGraph buildRows(mlir::func::FuncOp circuit, const Setting &setting, const FixedRows &fixed);

} // namespace ringsmith::emit
