// How much an error in one value matters to later ones.

#pragma once

#include "passes/analysis/RangeAnalysis.h"

namespace ringsmith::fhe {

/// For each op, an error in its result that keeps the sum of `weights` times the errors of their
/// values within 1. `slopes` has the steepest slope of each `fhe.approximate`.
llvm::DenseMap<mlir::Operation *, double>
allowedErrors(mlir::func::FuncOp circuit, const RangeAnalysis &ranges,
              const llvm::DenseMap<mlir::Operation *, double> &slopes,
              llvm::DenseMap<mlir::Value, double> weights);

/// One range that holds all of `inputs`, with an error of 1: its image's error is a slope.
Table<Range> withUnitError(const Table<Range> &inputs);

} // namespace ringsmith::fhe
