// The range of each element of each value of a simplified circuit.

#pragma once

#include "dialects/fhe/Fhe.h"

namespace ringsmith::fhe {

/// Gives the ranges of a function in place of the op's own rule, or reports why it cannot.
using FunctionRule =
    llvm::function_ref<mlir::FailureOr<Table<Range>>(ApproximateOp, const Ranges &)>;

/// Interval arithmetic, forward. In a loop the ranges hold for all rounds. It fails, with an error,
/// where a range overflows or an op refuses its operands'.
mlir::FailureOr<Ranges> inferRanges(rs::CircuitOp circuit, FunctionRule rule = nullptr);

/// Refuses a result that rounding alone may move by much of its tolerance.
mlir::LogicalResult checkRounding(mlir::Value result, const Ranges &ranges,
                                  const Table<double> &tolerance);

} // namespace ringsmith::fhe
