// The index tables of rlwe and poly ops, which let one op cover a batch of any size.

#pragma once

#include "dialects/rs/Rs.h"

#include <vector>

namespace ringsmith::rs {

/// A sparse matrix, as its terms. A long double holds any double or int64 exactly.
struct SparseMatrix {
  std::vector<int32_t> rows, columns;
  std::vector<long double> weights;

  void add(int64_t row, int64_t column, long double weight = 1) {
    rows.push_back(static_cast<int32_t>(row));
    columns.push_back(static_cast<int32_t>(column));
    weights.push_back(weight);
  }
};

/// The terms of result[rows[k]] += lhs[lhs[k]] * rhs[rhs[k]].
struct Products {
  std::vector<int32_t> rows, lhs, rhs;

  void add(int64_t row, int64_t left, int64_t right) {
    rows.push_back(static_cast<int32_t>(row));
    lhs.push_back(static_cast<int32_t>(left));
    rhs.push_back(static_cast<int32_t>(right));
  }
};

/// Weights are an array of `i64` if they all fit one, else of `f64`.
mlir::Attribute getWeightsAttr(mlir::Builder &builder, llvm::ArrayRef<long double> weights);
std::vector<long double> readWeights(mlir::Attribute attribute);

/// The shape and the layout of an array that is packed into a batch. A dynamic axis has the extent
/// of one chunk.
struct Packing {
  Packing(llvm::ArrayRef<int64_t> extents, Layout placements);
  /// Of a tensor that has a layout.
  explicit Packing(mlir::Type array);

  int64_t ciphertexts() const { return ciphertextCount(shape, layout); }
  /// The number of ciphertexts along each axis.
  Shape grid() const;
  /// How far apart in the batch two ciphertexts lie that differ by one along each axis.
  Shape strides() const;

  Shape shape;
  Layout layout;
};

/// The layout of a tensor, or null.
LayoutAttr layoutOf(mlir::Type array);

/// Checks that the table `name` of `op` has `count` entries, each in [first, end).
mlir::LogicalResult verifyTable(mlir::Operation *op, llvm::StringRef name,
                                llvm::ArrayRef<int32_t> table, size_t count, int64_t end,
                                int64_t first = 0);

/// Checks the `rows`, `columns` and `weights` of a matrix of the given size.
template <typename Op>
mlir::LogicalResult verifyMatrix(Op op, int64_t rows, int64_t columns) {
  const size_t count = mlir::cast<mlir::DenseArrayAttr>(op.getWeights()).size();
  return mlir::success(
      mlir::succeeded(verifyTable(op, "rows", op.getRows(), count, rows)) &&
      mlir::succeeded(verifyTable(op, "columns", op.getColumns(), count, columns)));
}

/// Checks the `rows`, `lhs_indices` and `rhs_indices` of sums of products, given the three batches.
template <typename Op>
mlir::LogicalResult verifyProducts(Op op, int64_t rows, int64_t lhs, int64_t rhs) {
  const size_t count = op.getRows().size();
  return mlir::success(
      mlir::succeeded(verifyTable(op, "rows", op.getRows(), count, rows)) &&
      mlir::succeeded(verifyTable(op, "lhs_indices", op.getLhsIndices(), count, lhs)) &&
      mlir::succeeded(verifyTable(op, "rhs_indices", op.getRhsIndices(), count, rhs)));
}

/// Checks that `array` has a layout, which gives a batch of that size.
mlir::LogicalResult verifyPacking(mlir::Operation *op, mlir::Type array, int64_t batch);

} // namespace ringsmith::rs
