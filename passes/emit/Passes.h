// The last stage: from poly ops to the plan, and to the files that go with it.

#pragma once

#include "runtime/plan/Plan.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace ringsmith::emit {

/// Large enough for every step of a tile to fill the card.
inline constexpr uint64_t defaultTileBytes = uint64_t{1} << 30;

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/emit/Passes.h.inc"

/// The manifest of a module of rlwe ops, whose parameters are chosen.
Manifest buildManifest(mlir::ModuleOp module);

/// The plan of a module of poly ops, less its manifest and its simulation.
Plan buildPlan(mlir::ModuleOp module, const EmitSourceOptions &options = {});

void printSource(const Plan &plan, llvm::raw_ostream &out);

} // namespace ringsmith::emit
