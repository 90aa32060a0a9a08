// Replaces comparisons and maxima by polynomials, once it is known how far each may err.

#pragma once

#include "dialects/fhe/Builder.h"

namespace ringsmith::fhe {

/// What the error analysis has found for one such op.
struct Corner {
  /// Its first operand less its second, with the errors of both.
  Range difference;
  /// Those errors alone.
  double drift = 0;
  /// How far the op itself may err.
  double allowed = 0;
  /// If no assumption would go unchecked, an outcome that the ranges show needs no polynomial.
  bool mayFold = false;
};

/// Of a comparison's gap, the share by which fits may move each operand. With rounding, that leaves
/// ties within an eighth of the gap.
inline constexpr double driftInGap = 1.0 / 24;

/// These give the op's value, and append to `records`; or fail with an error at the op.
mlir::FailureOr<mlir::Value> buildComparison(GreaterOp op, const Corner &corner,
                                             llvm::SmallVector<mlir::Attribute> &records);
mlir::FailureOr<mlir::Value> buildMaximum(MaximumOp op, const Corner &corner,
                                          llvm::SmallVector<mlir::Attribute> &records);

} // namespace ringsmith::fhe
