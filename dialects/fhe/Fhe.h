// The fhe dialect: arrays of secret and public numbers.

#pragma once

#include "dialects/fhe/Gains.h"
#include "dialects/fhe/LinearMap.h"
#include "dialects/fhe/Profile.h"
#include "dialects/rs/Rs.h"
#include "runtime/clear/Instruction.h"

#include "mlir/IR/PatternMatch.h"

namespace ringsmith::fhe {

/// A value, and the map through which it reaches a sum.
struct Piece {
  mlir::Value value;
  LinearMap map;
};

// What ArrayOpInterface does for every op, or for one that says nothing else.
mlir::LogicalResult verifyArray(mlir::Operation *op);
mlir::FailureOr<Table<Range>> inferLinearRange(mlir::Operation *op, const Ranges &ranges);
void carryErrorsByDefault(mlir::Operation *op, Gains &gains);

} // namespace ringsmith::fhe

#include "dialects/fhe/Dialect.h.inc"
#include "dialects/fhe/Interfaces.h.inc"

#define GET_TYPEDEF_CLASSES
#include "dialects/fhe/Types.h.inc"

#define GET_OP_CLASSES
#include "dialects/fhe/Ops.h.inc"

namespace ringsmith::fhe {

inline bool isSecret(mlir::Value value) {
  auto tensor = mlir::dyn_cast<mlir::RankedTensorType>(value.getType());
  return tensor && mlir::isa<SecretType>(tensor.getElementType());
}

inline llvm::ArrayRef<int64_t> shapeOf(mlir::Value value) {
  return mlir::cast<mlir::RankedTensorType>(value.getType()).getShape();
}

/// The element type of a tensor, secret or not.
inline mlir::Type elementOf(mlir::Value value) {
  const mlir::Type element = mlir::cast<mlir::RankedTensorType>(value.getType()).getElementType();
  auto secret = mlir::dyn_cast<SecretType>(element);
  return secret ? secret.getElement() : element;
}

/// Fails with an error unless `circuit` has outputs, which tell its arithmetic.
mlir::LogicalResult requireOutputs(rs::CircuitOp circuit);

/// New ops that an output reads go before this.
inline OutputOp firstOutputOf(rs::CircuitOp circuit) { return *circuit.getOps<OutputOp>().begin(); }

/// The element type of all values of a circuit that has one arithmetic.
inline mlir::Type elementOf(rs::CircuitOp circuit) {
  return elementOf(mlir::cast<OutputOp>(circuit.getBody()->back()).getValue());
}

Arithmetic arithmeticOf(mlir::Type element);
/// That in which the op that gives `value` computes, and that of such a circuit.
inline Arithmetic arithmeticOf(mlir::Value value) { return arithmeticOf(elementOf(value)); }
inline Arithmetic arithmeticOf(rs::CircuitOp circuit) { return arithmeticOf(elementOf(circuit)); }

inline llvm::SmallVector<mlir::Value> resultsOf(rs::CircuitOp circuit) {
  llvm::SmallVector<mlir::Value> results;
  for (OutputOp op : circuit.getOps<OutputOp>())
    if (!op.getWitness())
      results.push_back(op.getValue());
  return results;
}

/// The numbers of `value`, if it is a constant whose elements are not polynomials.
std::optional<Numbers> constantOf(mlir::Value value);

/// Those numbers with their errors, compacted.
Table<Rounded> roundedTableOf(ConstantOp constant);

/// Whether `op`, which may be null, gives a sum of constant linear maps of its operands.
inline bool isLinear(mlir::Operation *op) {
  auto linear = mlir::dyn_cast_or_null<LinearOpInterface>(op);
  return linear && linear.isLinear();
}

inline std::vector<Piece> piecesOf(mlir::Operation *op) {
  return mlir::cast<LinearOpInterface>(op).getPieces();
}

/// The bound of an op's result or of a loop's state, or null.
mlir::DenseElementsAttr boundOf(mlir::Value value);
/// `bounds`, compacted.
mlir::DenseElementsAttr boundAttribute(mlir::MLIRContext *context, Table<double> bounds);

} // namespace ringsmith::fhe
