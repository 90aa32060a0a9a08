// The passes that bring a traced circuit to normal form.

#pragma once

#include "dialects/fhe/Fhe.h"
#include "runtime/clear/Program.h"

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

#include <functional>

namespace ringsmith::fhe {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/fhe/Passes.h.inc"

/// Evaluates the user's function `name` at `points`.
using Sampler = std::function<std::vector<double>(llvm::StringRef name, llvm::ArrayRef<double>)>;

/// Without a sampler, these know only built-in functions.
std::unique_ptr<mlir::Pass> createExpandComparisons(const Sampler &sampler);
std::unique_ptr<mlir::Pass> createFitFunctions(const Sampler &sampler);

/// The choices that come before the normal form.
struct NormalForm {
  bool keepsLoops = true;
  ChooseArithmeticOptions arithmetic;
  /// That of `fhe-guard-assumptions`, or 0 for no guard.
  double margin = 0;
};

/// Those on secret values that nobody has proved.
llvm::SmallVector<AssumeOp> assumptionsOf(rs::CircuitOp circuit);

/// Adds the passes that bring a traced circuit to normal form: see docs/compiler-interface.md.
void buildNormalFormPipeline(mlir::OpPassManager &passes, const Sampler &sampler, NormalForm form);

/// The clear program that computes `values` from the inputs of `circuit`. They are in normal form,
/// and so is all that they depend on; other ops are not looked at.
clear::Program emitClearProgram(rs::CircuitOp circuit, mlir::ValueRange values);

} // namespace ringsmith::fhe
