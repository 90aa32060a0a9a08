// Lowers a sum, a mean or a collection of all rows.

#pragma once

#include "passes/layout/SlotBuilder.h"

namespace ringsmith::layout {

/// `input` is the lowered operand, and `repeat` is as in `SlotBuilder::fold`.
mlir::FailureOr<mlir::Value> lowerPool(SlotBuilder &builder, fhe::PoolOp op, mlir::Value input,
                                       bool repeat);

} // namespace ringsmith::layout
