// What it takes to try a circuit one way, and to go on to the next if that fails.

#pragma once

#include "dialects/rs/Setting.h"

#include "mlir/IR/OwningOpRef.h"
#include "mlir/Pass/PassManager.h"

namespace ringsmith {

using OwnedCircuit = mlir::OwningOpRef<rs::CircuitOp>;

/// Runs the passes that `add` adds, and verifies the circuit once, after the last.
mlir::LogicalResult runPasses(rs::CircuitOp circuit,
                              llvm::function_ref<void(mlir::PassManager &)> add);

/// Holds diagnostics back while it lives.
class HeldDiagnostics {
public:
  explicit HeldDiagnostics(mlir::MLIRContext *context)
      : handler(context,
                [this](mlir::Diagnostic &diagnostic) { held.push_back(std::move(diagnostic)); }) {}

  /// Those since the last call, up to the first error. Later ones only say that a pass has given
  /// up.
  std::vector<mlir::Diagnostic> take();

private:
  std::vector<mlir::Diagnostic> held;
  mlir::ScopedDiagnosticHandler handler;
};

void emitAll(mlir::MLIRContext *context, std::vector<mlir::Diagnostic> diagnostics);

/// A copy of a circuit in normal form, with the ring of `setting` and with layouts; or null.
OwnedCircuit withLayouts(rs::CircuitOp circuit, const rs::Setting &setting, AxisOrder order);

/// Takes a circuit with layouts to rlwe ops with levels and degrees. A `sketch` has no diagonals.
/// Inputs enter at their levels in `earlier`, if that is given.
mlir::LogicalResult lowerAndPlace(rs::CircuitOp circuit, bool sketch,
                                  const Manifest *earlier = nullptr);

/// Spells out the diagonals of a `sketch` that has won, by lowering its `original` once more.
OwnedCircuit complete(OwnedCircuit sketch, rs::CircuitOp original,
                      const Manifest *earlier = nullptr);

const Input *findInput(const Manifest &manifest, llvm::StringRef name);

} // namespace ringsmith
