// Arrays with their layouts.

#pragma once

#include "dialects/Tables.h"

#include <numeric>

namespace ringsmith::layout {

/// The layout of a secret argument or op. That of a `fhe.contract` goes on to the summed labels.
inline constexpr llvm::StringLiteral layoutAttrName = "fhe.layout";

/// The shape and layout of a secret value. A dynamic axis has the extent of one chunk.
struct Packing {
  Packing() = default;
  Packing(llvm::ArrayRef<int64_t> extents, Layout placements);
  explicit Packing(mlir::Value value);

  int64_t ciphertexts() const { return ciphertextCount(shape, layout); }
  /// How far apart in the batch two ciphertexts lie that differ by one along each axis.
  std::vector<int64_t> strides() const;
  /// The number of ciphertexts along each axis.
  Shape grid() const;

  Shape shape;
  Layout layout;
};

/// Calls `visit` with each index of `shape`, in row-major order.
void forEachIndex(llvm::ArrayRef<int64_t> shape,
                  llvm::function_ref<void(llvm::ArrayRef<int64_t>)> visit);

/// The sum of index[a] * strides[a].
inline int64_t offsetOf(llvm::ArrayRef<int64_t> index, llvm::ArrayRef<int64_t> strides) {
  return std::inner_product(index.begin(), index.end(), strides.begin(), int64_t{0});
}

} // namespace ringsmith::layout
