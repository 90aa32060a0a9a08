// Builds sums of diagonals times rotations.

#pragma once

#include "passes/layout/SlotBuilder.h"

namespace ringsmith::layout {

/// One operand of a transform, with its terms. Their `source` is left 0.
struct TransformPart {
  /// Calls `visit` with each copy of each term. There may be millions, so they are not listed.
  template <typename Visit>
  void forEachTerm(const Visit &visit) const {
    for (const rlwe::TransformTerm &term : terms)
      for (auto [in, out] : llvm::zip(ins, outs)) {
        rlwe::TransformTerm copy = term;
        copy.baby.ciphertext += static_cast<int32_t>(in);
        copy.giant.ciphertext += static_cast<int32_t>(out);
        visit(copy);
      }
  }

  mlir::Value input;
  /// The ciphertexts of the operand and of the result from which each copy of the terms counts.
  std::vector<int64_t> ins, outs;
  /// Null if all its diagonals are scalars.
  mlir::Value plain = {};
  double overlap = 1;
  std::vector<rlwe::TransformTerm> terms = {};
};

/// The sum of `parts`. Those that both rotate and have plaintexts make one `rlwe.linear_transform`.
/// The others take simpler ops, which may spend no level.
mlir::Value buildTransform(SlotBuilder &builder, int64_t batch, std::vector<TransformPart> parts);

} // namespace ringsmith::layout
