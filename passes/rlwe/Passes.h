// The passes that manage levels, degrees and noise.

#pragma once

#include "dialects/rlwe/Rlwe.h"

#include "mlir/Pass/Pass.h"

namespace ringsmith::rlwe {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/rlwe/Passes.h.inc"

/// The work of `select-parameters`. If no chain fits, it fails with an error, and sets `neededBits`
/// to about the size of the least that would.
mlir::LogicalResult selectParameters(rs::CircuitOp circuit, bool secure, double &neededBits);

} // namespace ringsmith::rlwe
