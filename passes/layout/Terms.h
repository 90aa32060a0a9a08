// The terms of a linear op in any of its forms, one after another and with no list of them.

#pragma once

#include "dialects/fhe/Stencil.h"
#include "dialects/fhe/Views.h"

#include "llvm/ADT/TypeSwitch.h"

namespace ringsmith::layout {

/// A `fhe.linear`, a `fhe.matrix` or a `fhe.stencil`.
class Terms {
public:
  explicit Terms(mlir::Operation *op)
      : op(op), view(viewOf(op)), sparse(mlir::dyn_cast<fhe::LinearOp>(op)),
        dense(mlir::dyn_cast<fhe::MatrixOp>(op)) {
    if (auto own = mlir::dyn_cast<fhe::StencilOp>(op))
      stencil.emplace(own);
  }

  static bool serves(mlir::Operation *op) {
    return mlir::isa<fhe::LinearOp, fhe::MatrixOp, fhe::StencilOp>(op);
  }
  static fhe::LinearView viewOf(mlir::Operation *op) {
    return llvm::TypeSwitch<mlir::Operation *, fhe::LinearView>(op)
        .Case<fhe::LinearOp, fhe::MatrixOp, fhe::StencilOp>(
            [](auto own) { return fhe::LinearView(own); });
  }

  int64_t size() {
    if (stencil)
      return stencil->countTerms();
    return sparse ? std::ssize(sparse.getRows()) : dense.getWeights().size();
  }
  bool isDense() const { return static_cast<bool>(dense); }

  /// Calls `visit(row, column, weight)` for every `stride`th term.
  template <typename Visit>
  void forEach(const Visit &visit, int64_t stride = 1) {
    if (stencil)
      forEachOfStencil(*stencil, visit, stride);
    else if (sparse)
      forEachSparse(visit, stride);
    else
      forEachDense(visit, stride);
  }

  mlir::Operation *const op;
  const fhe::LinearView view;
  std::optional<fhe::Stencil> stencil;

private:
  template <typename Visit>
  void forEachSparse(const Visit &visit, int64_t stride) {
    const llvm::ArrayRef<int64_t> rows = sparse.getRows(), columns = sparse.getColumns();
    const auto integers = mlir::dyn_cast<mlir::DenseI64ArrayAttr>(sparse.getWeights());
    const auto reals = mlir::dyn_cast<mlir::DenseF64ArrayAttr>(sparse.getWeights());
    const llvm::ArrayRef<int64_t> whole =
        integers ? integers.asArrayRef() : llvm::ArrayRef<int64_t>();
    const llvm::ArrayRef<double> real = reals ? reals.asArrayRef() : llvm::ArrayRef<double>();
    const llvm::ArrayRef<double> imaginary =
        sparse.getImaginary().value_or(llvm::ArrayRef<double>());
    for (int64_t k = 0; k < std::ssize(rows); k += stride)
      visit(rows[k], columns[k],
            fhe::Scalar(integers ? static_cast<long double>(whole[k]) : real[k],
                        imaginary.empty() ? 0 : imaginary[k]));
  }

  template <typename Visit>
  void forEachDense(const Visit &visit, int64_t stride) {
    const fhe::Numbers weights(dense.getWeights());
    const llvm::ArrayRef<int64_t> rows = dense.getRowStrides(), columns = dense.getColumnStrides();
    fhe::Axes index(weights.shape.size());
    for (int64_t k = 0, count = size(); k < count;) {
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

  template <typename Visit>
  static void forEachOfStencil(const fhe::Stencil &stencil, const Visit &visit, int64_t stride) {
    int64_t k = 0;
    for (const fhe::Tap &tap : stencil.taps)
      for (const fhe::Term &term : tap.weights) {
        for (; k < std::ssize(tap.places); k += stride)
          visit(term.row + tap.places[k].row, term.column + tap.places[k].column, term.weight);
        k -= std::ssize(tap.places);
      }
  }

  fhe::LinearOp sparse;
  fhe::MatrixOp dense;
};

} // namespace ringsmith::layout
