// The range of each element of each value of a linearized circuit.

#pragma once

#include "dialects/fhe/Fhe.h"
#include "passes/analysis/Profile.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ringsmith::fhe {

class RangeAnalysis {
public:
  /// Gives the ranges of a function from those of its input, or reports why it cannot.
  using FunctionRule =
      llvm::function_ref<mlir::FailureOr<Table<Range>>(ApproximateOp, const Table<Range> &)>;

  /// Fails, with an error, where a range overflows or an assumption cannot hold.
  mlir::LogicalResult run(mlir::func::FuncOp circuit, FunctionRule rule);

  const Table<Range> &operator[](mlir::Value value) const { return ranges.at(value); }

private:
  mlir::FailureOr<Table<Range>> infer(mlir::Operation *op, FunctionRule rule) const;
  Table<Range> inferLinear(mlir::Operation *op) const;
  Table<Range> inferContract(ContractOp op) const;
  mlir::FailureOr<Table<Range>> inferAssume(AssumeOp op) const;

  llvm::DenseMap<mlir::Value, Table<Range>> ranges;
};

Table<Range> promiseOf(AssumeOp op);

/// The rule for a built-in function that is computed exactly. It refuses inputs outside the domain.
mlir::FailureOr<Table<Range>> exactImage(ApproximateOp op, const Table<Range> &inputs);

/// Of a built-in function, on `x`.
long double steepestSlope(ApproximateOp op, const Range &x);

/// Refuses a result that rounding alone may move by much of its tolerance.
mlir::LogicalResult checkRounding(mlir::Value result, const Table<Range> &ranges,
                                  const Table<double> &tolerance);

/// Refuses `x` if it leaves the domain of a built-in function.
mlir::LogicalResult checkDomain(ApproximateOp op, const Range &x);

} // namespace ringsmith::fhe
