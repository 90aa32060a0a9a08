// What `Program.report` and `ringsmith explain` tell the user.

#pragma once

#include "passes/driver/Decide.h"
#include "passes/driver/Sizes.h"

#include "llvm/Support/JSON.h"

namespace ringsmith {

/// `choice.circuit` is still in rlwe ops.
llvm::json::Object buildReport(const Decided &decided, const Plan &plan, const Sizes &sizes,
                               rs::OptionsAttr options);

/// The user's source range in a location, or null.
mlir::FileLineColRange sourceOf(mlir::Location location);

} // namespace ringsmith
