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

/// A copy of a circuit in normal form, with a ring and layouts.
struct Attempt {
  /// Its circuit is null if that fails.
  Attempt(rs::CircuitOp original, const rs::Setting &setting, AxisOrder order, bool converts);

  bool isQuickToLower() const;
  /// Whether its packing is worth lowering, if one with the `fewest` ciphertexts has been.
  bool isComparableTo(int64_t fewest) const;

  /// Whether its layouts differ from those of all `others`.
  bool isNewAmong(llvm::ArrayRef<Attempt> others) const {
    return llvm::none_of(others, [&](const Attempt &other) { return other.types == types; });
  }

  OwnedCircuit circuit;
  std::vector<mlir::Type> types;
  /// Those of all values; those of the inputs and the outputs; and the least that could hold these.
  int64_t ciphertexts = 0, inputs = 0, outputs = 0, fullPorts = 0;
  bool isComplex = false;
};

/// How a circuit gets its bootstraps.
struct Refreshing {
  /// To spend between two.
  unsigned levels;
  /// Only values that repeat after 2^slotBits slots get one.
  unsigned slotBits;
  bool isComplex;
  /// Under a manifest: level 0's modulus over its scale, and whether bootstraps make up for the
  /// levels that its inputs lack.
  double modulus = 0;
  bool mindsInputs = false;
};

/// Takes an attempt's circuit to rlwe ops. A `sketch` has no diagonals. Inputs enter at their
/// levels in `earlier`, if that is given.
mlir::LogicalResult lower(const Attempt &attempt, bool sketch, const Manifest *earlier = nullptr);

/// Gives rlwe ops their bootstraps, levels and degrees.
mlir::LogicalResult place(rs::CircuitOp circuit, const std::optional<Refreshing> &refreshing = {});

/// Spells out the diagonals of a `sketch` that has won, by lowering its `original` once more.
OwnedCircuit complete(OwnedCircuit sketch, rs::CircuitOp original,
                      const std::optional<Refreshing> &refreshing, const Manifest *earlier);

const Input *findInput(const Manifest &manifest, llvm::StringRef name);
bool hasShapeOf(const Port &port, llvm::ArrayRef<int64_t> shape);

} // namespace ringsmith
