// What `Program.report` and `ringsmith explain` tell the user.

#pragma once

#include "passes/driver/Decide.h"
#include "passes/driver/Sizes.h"

#include "llvm/Support/JSON.h"

namespace ringsmith {

/// `decided` is what has become of the `traced` circuit.
llvm::json::Object buildReport(rs::CircuitOp traced, const Decided &decided, const Plan &plan,
                               const Sizes &sizes);

/// The user's source range in a location, or null.
mlir::FileLineColRange sourceOf(mlir::Location location);

} // namespace ringsmith
