// The passes that give ciphertexts their levels back. docs/bootstrapping.md has the design.

#pragma once

#include "dialects/rlwe/Rlwe.h"

#include "mlir/Pass/Pass.h"

namespace ringsmith::bootstrap {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/bootstrap/Passes.h.inc"

/// The work of `place-bootstraps`. It fails, and says nothing, if `levels` are too few for some op.
/// Only values that repeat after 2^slotBits slots are bootstrapped. Unless it `mindsInputs`, it
/// takes each input to have all levels, even one that is pinned lower.
mlir::LogicalResult placeBootstraps(rs::CircuitOp circuit, unsigned levels, unsigned slotBits,
                                    bool mindsInputs = true);

/// The least `levels` that suit each op of `circuit`.
unsigned leastLevelsOf(rs::CircuitOp circuit, unsigned slotBits);

/// How many ciphertexts one evaluation bootstraps.
double countOf(rs::CircuitOp circuit);

} // namespace ringsmith::bootstrap
