// Reciprocals and roots over ranges that are too wide for one polynomial.

#pragma once

#include "dialects/fhe/Builder.h"

namespace ringsmith::fhe {

/// Whether `op` is better iterated than fitted, to within `error` on `x`.
bool iterates(ApproximateOp op, const Range &x, double error);

/// Gives the value of such an op, and the degree of the polynomial that its steps amount to.
std::pair<mlir::Value, double> buildIteration(ApproximateOp op, const Range &x, double error);

} // namespace ringsmith::fhe
