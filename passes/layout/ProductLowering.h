// Lowers a product over axes.

#pragma once

#include "passes/layout/SlotBuilder.h"

namespace ringsmith::layout {

/// `repeat` is as in `SlotBuilder::fold`.
mlir::Value lowerProduct(SlotBuilder &builder, fhe::ProdOp op, mlir::Value input, bool repeat);

} // namespace ringsmith::layout
