// Chooses scheme, ring and packing, by lowering the circuit under each and comparing costs.

#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "mlir/Pass/PassManager.h"

namespace ringsmith {

/// One way to run the circuit that was found to work.
struct Alternative {
  std::string scheme, packing;
  uint32_t degree, cyclotomic;
  /// Seconds, as `rlwe::costOf` counts them; for each row if the circuit takes any number.
  double cost;
};

struct Choice {
  /// The circuit in rlwe ops, with its parameters.
  mlir::OwningOpRef<mlir::ModuleOp> module;
  /// The cheapest first.
  std::vector<Alternative> alternatives;
};

/// `module` is in normal form. Fails with a diagnostic.
mlir::FailureOr<Choice> search(mlir::ModuleOp module);

/// Lowers `module` so that it takes the keys and ciphertexts of the manifest in its options.
mlir::FailureOr<Choice> followManifest(mlir::ModuleOp module);

/// Adds the passes from a circuit with layouts to one with levels and degrees.
void buildPlacementPipeline(mlir::OpPassManager &passes);

} // namespace ringsmith
