// From a straight run of poly ops to its graph of rows.

#pragma once

#include "passes/emit/FixedRows.h"

namespace ringsmith::emit {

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
