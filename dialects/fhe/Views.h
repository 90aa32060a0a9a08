// Ways to read the attributes of fhe ops.

#pragma once

#include "dialects/fhe/Fhe.h"

#include <algorithm>

namespace ringsmith::fhe {

/// The axes of a `fhe.gather` or `fhe.linear`.
struct LinearView {
  struct Side {
    /// For each axis of the result, the axis here that passes through unchanged, or -1.
    llvm::SmallVector<int64_t, 4> carried;
    /// The active axes, ascending, and the product of their extents.
    llvm::SmallVector<int64_t, 4> active;
    int64_t size = 1;
    /// The column of an operand's first active element.
    int64_t offset = 0;
  };

  LinearView(llvm::ArrayRef<int64_t> shape, mlir::ValueRange inputs,
             llvm::ArrayRef<int64_t> carried);
  template <typename Op>
  explicit LinearView(Op op) : LinearView(shapeOf(op), op.getInputs(), op.getCarried()) {}

  /// The operand that holds `column`.
  size_t operandOf(int64_t column) const {
    return llvm::partition_point(operands, [&](const Side &s) { return s.offset <= column; }) -
           operands.begin() - 1;
  }

  /// With no operands, every axis of the result counts as carried.
  Side result;
  llvm::SmallVector<Side, 2> operands;
  /// The number of active elements of all operands together.
  int64_t columns = 0;
  /// The result's dynamic axis, if the operands lack it, or else -1. It is neither carried nor
  /// active: the result is the same all along it.
  int64_t repeated = -1;
};

/// An `f64` tensor, such as a bound, read as if it were broadcast. It copies nothing.
class BroadcastView {
public:
  explicit BroadcastView(mlir::Attribute attribute)
      : tensor(mlir::cast<mlir::DenseElementsAttr>(attribute)),
        data(reinterpret_cast<const double *>(tensor.getRawData().data()),
             tensor.getRawData().size() / sizeof(double)) {}

  bool variesAlong(size_t axis) const { return data.size() > 1 && shape()[axis] > 1; }
  llvm::ArrayRef<int64_t> shape() const { return tensor.getType().getShape(); }
  double max() const { return *llvm::max_element(data); }

  /// `index` has one entry an axis. Those of axes that are broadcast are ignored.
  double operator[](llvm::ArrayRef<int64_t> index) const {
    int64_t offset = 0;
    for (auto [axis, extent] : llvm::enumerate(shape()))
      if (variesAlong(axis))
        offset = offset * extent + index[axis];
    return data[offset];
  }

private:
  mlir::DenseElementsAttr tensor;
  llvm::ArrayRef<double> data;
};

} // namespace ringsmith::fhe
