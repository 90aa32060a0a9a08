// The terms of a linear op, sparse or dense, one after another and with no list of them.

#pragma once

#include "dialects/fhe/Views.h"

namespace ringsmith::layout {

/// A `fhe.linear` or a `fhe.matrix`.
class Terms {
public:
  explicit Terms(mlir::Operation *op)
      : op(op), sparse(mlir::dyn_cast<fhe::LinearOp>(op)), dense(mlir::dyn_cast<fhe::MatrixOp>(op)),
        view(sparse ? fhe::LinearView(sparse) : fhe::LinearView(dense)) {}

  int64_t size() { return sparse ? std::ssize(sparse.getRows()) : dense.getWeights().size(); }
  bool isDense() const { return !sparse; }

  /// Calls `visit(row, column, weight)` for every `stride`th term.
  template <typename Visit>
  void forEach(const Visit &visit, int64_t stride = 1) {
    const int64_t count = size();
    if (sparse) {
      const llvm::ArrayRef<int64_t> rows = sparse.getRows(), columns = sparse.getColumns();
      const auto integers = mlir::dyn_cast<mlir::DenseI64ArrayAttr>(sparse.getWeights());
      const auto reals = mlir::dyn_cast<mlir::DenseF64ArrayAttr>(sparse.getWeights());
      const llvm::ArrayRef<int64_t> whole =
          integers ? integers.asArrayRef() : llvm::ArrayRef<int64_t>();
      const llvm::ArrayRef<double> real = reals ? reals.asArrayRef() : llvm::ArrayRef<double>();
      const llvm::ArrayRef<double> imaginary =
          sparse.getImaginary().value_or(llvm::ArrayRef<double>());
      for (int64_t k = 0; k < count; k += stride)
        visit(rows[k], columns[k],
              fhe::Scalar(integers ? static_cast<long double>(whole[k]) : real[k],
                          imaginary.empty() ? 0 : imaginary[k]));
      return;
    }
    const fhe::Numbers weights(dense.getWeights());
    const llvm::ArrayRef<int64_t> rows = dense.getRowStrides(), columns = dense.getColumnStrides();
    fhe::Axes index(weights.shape.size());
    for (int64_t k = 0; k < count;) {
      for (int64_t row = fhe::dot(index, rows), column = fhe::dot(index, columns);
           index.back() < weights.shape.back(); index.back() += stride, k += stride,
                   row += stride * rows.back(), column += stride * columns.back())
        visit(row, column, weights[k]);

      for (size_t axis = index.size() - 1; axis > 0 && index[axis] >= weights.shape[axis]; --axis) {
        index[axis - 1] += index[axis] / weights.shape[axis];
        index[axis] %= weights.shape[axis];
      }
    }
  }

  mlir::Operation *const op;

private:
  fhe::LinearOp sparse;
  fhe::MatrixOp dense;

public:
  const fhe::LinearView view;
};

} // namespace ringsmith::layout
