// Builds sums of diagonals times rotations.

#pragma once

#include "passes/layout/SlotBuilder.h"

namespace ringsmith::layout {

/// One operand of a transform, with its terms. Their `source` is left 0.
struct TransformPart {
  mlir::Value input;
  /// Null if all its diagonals are scalars.
  mlir::Value plain = {};
  double overlap = 1;
  std::vector<rlwe::TransformTerm> terms = {};
};

/// The sum of `parts`. Those that both rotate and have plaintexts make one `rlwe.linear_transform`.
/// The others take simpler ops, which may spend no level.
mlir::Value buildTransform(SlotBuilder &builder, int64_t batch, std::vector<TransformPart> parts);

} // namespace ringsmith::layout
