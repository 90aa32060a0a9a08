// The passes that manage levels, degrees and noise.

#pragma once

#include "dialects/rlwe/Rlwe.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"

namespace ringsmith::rlwe {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/rlwe/Passes.h.inc"

inline constexpr llvm::StringLiteral neededBitsAttrName = "rlwe.needed_bits";

} // namespace ringsmith::rlwe
