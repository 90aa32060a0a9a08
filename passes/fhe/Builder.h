// Builds fhe ops in a circuit's one arithmetic, and works out their types.

#pragma once

#include "passes/analysis/Pieces.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ringsmith::fhe {

class Builder : public mlir::ImplicitLocOpBuilder {
public:
  /// Builds just before `op`, with its location, and with the element type of `like`.
  Builder(mlir::Operation *op, mlir::Value like);
  explicit Builder(mlir::Operation *op) : Builder(op, op->getResult(0)) {}

  mlir::RankedTensorType type(llvm::ArrayRef<int64_t> shape, bool secret);
  mlir::DenseElementsAttr list(llvm::ArrayRef<Scalar> numbers);

  mlir::Value constant(const Table<Scalar> &table);
  mlir::Value constant(const Table<Rounded> &table);
  mlir::Value add(mlir::Value a, mlir::Value b);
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

  const Arithmetic arithmetic;

private:
  mlir::Type element;
};

/// The labels 0, 1, … of `rank` axes, from `first` on.
inline Axes labelsFrom(int64_t first, size_t rank) {
  return llvm::to_vector<4>(llvm::seq(first, first + static_cast<int64_t>(rank)));
}

/// `bounds`, compacted, as a `fhe.bound`.
mlir::Attribute boundAttribute(mlir::MLIRContext *context, Table<double> bounds);

void replace(mlir::Operation *op, mlir::Value value);
void swapFactors(ContractOp contract);

/// Removes dead and repeated ops, and brings the types of the ops and the function up to date: a
/// value that no longer depends on a secret is public.
void tidy(mlir::func::FuncOp circuit);

/// The ops of `circuit` that are of one kind, in a list that outlasts changes to it.
template <typename Op>
llvm::SmallVector<Op> opsOf(mlir::func::FuncOp circuit) {
  return llvm::to_vector(circuit.getOps<Op>());
}

inline mlir::OperandRange resultsOf(mlir::func::FuncOp circuit) {
  return circuit.front().getTerminator()->getOperands();
}

} // namespace ringsmith::fhe
