// The matrices that take coefficients to slots, and back.

#pragma once

#include "dialects/rlwe/Rlwe.h"

namespace ringsmith::bootstrap {

/// The butterflies of the slot bits from `low` up to `high`, as one matrix that spends one level.
struct Stage {
  unsigned low, high;
};

/// From the lowest bits up.
llvm::SmallVector<Stage> stagesOf(unsigned slotBits);

/// The stage's diagonals: those of `norm` times a unitary matrix, or times its inverse.
rlwe::FourierOp buildDiagonals(mlir::ImplicitLocOpBuilder &builder, unsigned slotBits, Stage stage,
                               bool inverse, double norm);

/// Multiplies each ciphertext of `input` by that matrix.
mlir::Value buildTransform(mlir::ImplicitLocOpBuilder &builder, mlir::Value input,
                           rlwe::FourierOp diagonals);

} // namespace ringsmith::bootstrap
