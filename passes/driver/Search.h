// Chooses scheme, ring and packing, by lowering the circuit under each and comparing costs.

#pragma once

#include "runtime/format/Manifest.h"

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

/// Reads the manifest in the options of a traced module, and notes its plaintext modulus there as
/// `fhe.earlier_modulus`.
mlir::FailureOr<Manifest> adoptManifest(mlir::ModuleOp module);

/// Lowers `module`, in normal form, so that it takes the keys and ciphertexts of `earlier`.
mlir::FailureOr<Choice> followManifest(mlir::ModuleOp module, const Manifest &earlier);

/// Runs the passes that `add` adds, and verifies the module once, after the last.
mlir::LogicalResult runPasses(mlir::ModuleOp module,
                              llvm::function_ref<void(mlir::PassManager &)> add);

/// Adds the passes from a circuit with layouts to one with levels and degrees.
void buildPlacementPipeline(mlir::OpPassManager &passes);

} // namespace ringsmith
