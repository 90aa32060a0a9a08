#pragma once

#include "dialects/fhe/Fhe.h"
#include "passes/layout/SlotBuilder.h"

namespace ringsmith::layout {

/// Lowers `op`, given its operands as ciphertexts. Unless `repeat`, the result may hold zeros where
/// its layout has repeats. Fails, with a diagnostic, if the plaintexts would be too large.
mlir::FailureOr<mlir::Value> lowerLinear(SlotBuilder &builder, mlir::Operation *op,
                                         mlir::ValueRange inputs, bool repeat);

} // namespace ringsmith::layout
