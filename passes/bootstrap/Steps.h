// Builds the procedures of a circuit's bootstraps.

#pragma once

#include "passes/bootstrap/Fourier.h"
#include "passes/bootstrap/SinePolynomial.h"
#include "passes/layout/SlotBuilder.h"

namespace ringsmith::bootstrap {

class StepBuilder {
public:
  /// Level 0's modulus is to be `modulus` times its scale. If that is 0, it is chosen here.
  StepBuilder(rs::CircuitOp circuit, Recipe recipe, bool isComplex, unsigned slotBits,
              double modulus);

  /// Gives `op` the recipe, and the procedures for its batch.
  void complete(rlwe::BootstrapOp op);

private:
  mlir::Value buildProcedure(int64_t batch, unsigned pass);
  mlir::Value buildPass(mlir::Value input, double share);
  mlir::Value pack(mlir::Value input);
  mlir::Value raise(mlir::Value input);
  mlir::Value trace(mlir::Value input);
  mlir::Value separate(mlir::Value input, int64_t count);
  mlir::Value conjugate(mlir::Value input);
  mlir::Value timesI(mlir::Value input);

  layout::SlotContext shared;
  /// It stands at the start of the circuit, after all that it has built.
  layout::SlotBuilder builder;
  Recipe recipe;
  bool isComplex;
  unsigned slotBits;
  double modulus, parts;
  llvm::SmallVector<rlwe::FourierOp> toCoefficients, toSlots;
  /// By batch.
  std::map<int64_t, llvm::SmallVector<mlir::Value, 2>> procedures;
};

} // namespace ringsmith::bootstrap
