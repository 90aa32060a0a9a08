// Builds fhe ops in a circuit's one arithmetic, and works out their types.

#pragma once

#include "dialects/fhe/Fhe.h"

namespace ringsmith::fhe {

class Builder : public mlir::ImplicitLocOpBuilder {
public:
  /// Builds just before `op`, with its location, and with the element type of `like`.
  Builder(mlir::Operation *op, mlir::Value like);
  /// Builds where `builder` does, and tells its listener.
  Builder(mlir::Location location, const mlir::OpBuilder &builder, mlir::Type element)
      : ImplicitLocOpBuilder(location, builder), arithmetic(arithmeticOf(element)),
        element(element) {}
  explicit Builder(mlir::Operation *op) : Builder(op, op->getResult(0)) {}

  mlir::RankedTensorType type(llvm::ArrayRef<int64_t> shape, bool secret);
  mlir::DenseElementsAttr list(llvm::ArrayRef<Scalar> numbers);

  mlir::Value constant(const Table<Scalar> &table);
  mlir::Value constant(const Table<Rounded> &table);
  /// A constant of one element, which broadcasts to `like`.
  mlir::Value number(Scalar x, mlir::Value like);
  /// An elementwise op, with broadcasting.
  template <typename Op>
  mlir::Value binary(mlir::Value a, mlir::Value b) {
    const mlir::Type result =
        type(broadcastShape(shapeOf(a), shapeOf(b)), isSecret(a) || isSecret(b));
    return Op::create(*this, mlir::TypeRange(result), mlir::ValueRange{a, b});
  }
  mlir::Value add(mlir::Value a, mlir::Value b) { return binary<AddOp>(a, b); }
  /// Elementwise, with broadcasting, as a contract.
  mlir::Value multiply(mlir::Value a, mlir::Value b);
  /// The result's axes are the labels below `rank`.
  mlir::Value contract(mlir::Value a, llvm::ArrayRef<int64_t> aLabels, mlir::Value b,
                       llvm::ArrayRef<int64_t> bLabels, int64_t rank);

  /// One `fhe.linear`, or none if that would change nothing. The pieces are collected, have the
  /// same active result axes, and repeat along none but a dynamic one.
  mlir::Value linear(llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<Piece> pieces);
  mlir::Value zero(llvm::ArrayRef<int64_t> shape, bool secret);
  mlir::Value broadcast(mlir::Value value, llvm::ArrayRef<int64_t> shape);
  /// factor * value + offset
  mlir::Value affine(mlir::Value value, Scalar factor, Scalar offset = 0);

  mlir::Value subtract(mlir::Value a, mlir::Value b) { return add(a, affine(b, -1)); }
  /// `value`, with a note for the range analysis that it is real and lies within `ends`.
  mlir::Value within(mlir::Value value, const Table<Range> &ends);
  mlir::Value within(mlir::Value value, long double low, long double high);
  mlir::Value polynomial(mlir::Value value, const Polynomial &polynomial);

  const Arithmetic arithmetic;

private:
  /// `operand` without the axes along which it is broadcast to `shape`, and the axes that stay.
  std::pair<mlir::Value, Axes> squeeze(mlir::Value operand, llvm::ArrayRef<int64_t> shape);

  /// Stores sorted `terms` as the op's lists, with their weights in the narrowest type.
  mlir::Value linearOp(llvm::ArrayRef<int64_t> shape, mlir::ValueRange inputs,
                       llvm::ArrayRef<int64_t> carried, llvm::ArrayRef<Term> terms);

  mlir::Type element;
};

/// The labels 0, 1, … of `rank` axes, from `first` on.
inline Axes labelsFrom(int64_t first, size_t rank) {
  return llvm::to_vector<4>(llvm::seq(first, first + static_cast<int64_t>(rank)));
}

mlir::RankedTensorType tensorOf(llvm::ArrayRef<int64_t> shape, mlir::Type element, bool secret);

} // namespace ringsmith::fhe
