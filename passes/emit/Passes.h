// The last stage: from poly ops to the plan, and to the files that go with it.

#pragma once

#include "dialects/rs/Rs.h"
#include "runtime/plan/Plan.h"

#include "mlir/Pass/Pass.h"

namespace ringsmith::emit {

/// Large enough for every step of a tile to fill the card.
inline constexpr uint64_t defaultTileBytes = uint64_t{1} << 30;

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/emit/Passes.h.inc"

/// The manifest of a circuit of rlwe ops, whose parameters are chosen.
Manifest buildManifest(rs::CircuitOp circuit);

/// The plan of a circuit of poly ops, less its manifest and its simulation. Sets in `reads` the
/// fixed rows that its steps read.
Plan buildPlan(rs::CircuitOp circuit, const EmitSourceOptions &options, llvm::BitVector &reads);

/// The rows of one secret input that a plan `reads`.
std::vector<SentRun> rowsRead(const Plan &plan, size_t index, const llvm::BitVector &reads);

/// Has the plan's manifest ask for no more than those, where that saves much.
void omitUnreadRows(Plan &plan, const llvm::BitVector &reads);

void printSource(const Plan &plan, llvm::raw_ostream &out);

} // namespace ringsmith::emit
