// The index tables of rlwe and poly ops, which let one op cover a batch of any size.

#pragma once

#include "runtime/encoding/Layout.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/Operation.h"

#include <vector>

namespace ringsmith {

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

/// An attribute of the argument or the op that gives `value`, or null.
mlir::Attribute attributeOf(mlir::Value value, llvm::StringRef name);

/// Weights are an array of `i64` if they all fit one, else of `f64`.
mlir::Attribute getWeightsAttr(mlir::Builder &builder, llvm::ArrayRef<long double> weights);
std::vector<long double> readWeights(mlir::Attribute attribute);

/// A layout is an array with a shift and a number of bits for each axis.
mlir::DenseI32ArrayAttr getLayoutAttr(mlir::MLIRContext *context, const Layout &layout);
Layout readLayout(mlir::Attribute attribute);

/// Checks that the table `name` of `op` has `count` entries, each in [0, end).
mlir::LogicalResult verifyTable(mlir::Operation *op, llvm::StringRef name, size_t count,
                                int64_t end);

/// Checks the `rows`, `columns` and `weights` of a matrix of the given size.
mlir::LogicalResult verifyMatrix(mlir::Operation *op, int64_t rows, int64_t columns);

/// Checks the `rows`, `lhs_indices` and `rhs_indices` of sums of products, given the three batches.
mlir::LogicalResult verifyProducts(mlir::Operation *op, int64_t rows, int64_t lhs, int64_t rhs);

/// Checks that the `shape` and `layout` of an encoding fit its operand and give `batch` plaintexts.
mlir::LogicalResult verifyEncoding(mlir::Operation *op, int64_t batch);

} // namespace ringsmith
