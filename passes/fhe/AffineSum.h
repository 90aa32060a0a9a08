// Writes a sum of linear maps in normal form.

#pragma once

#include "dialects/fhe/Builder.h"

namespace ringsmith::fhe {

/// The sum of `pieces`, which are collected, as linear ops on the secret ones plus one public
/// value. Constants are folded unless that overflows.
mlir::Value buildAffineSum(Builder &builder, llvm::ArrayRef<int64_t> shape,
                           std::vector<Piece> pieces);

} // namespace ringsmith::fhe
