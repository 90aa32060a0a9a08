// Names the line at which the worst case runs away, for a refusal.

#pragma once

#include "dialects/fhe/Fhe.h"

namespace ringsmith::fhe {

/// If errors may grow enormously on their way to `result`, reports that as an error at the line
/// that has the largest part in it, and fails.
mlir::LogicalResult checkGrowth(mlir::Value result, const Ranges &ranges);

} // namespace ringsmith::fhe
