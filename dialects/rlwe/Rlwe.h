// The rlwe dialect: batches of ciphertexts, under any scheme.

#pragma once

#include "dialects/Tables.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "dialects/rlwe/Dialect.h.inc"

#define GET_TYPEDEF_CLASSES
#include "dialects/rlwe/Types.h.inc"

#define GET_OP_CLASSES
#include "dialects/rlwe/Ops.h.inc"

namespace ringsmith::rlwe {

inline constexpr llvm::StringLiteral boundAttrName = "rlwe.bound";
inline constexpr llvm::StringLiteral overlapAttrName = "rlwe.overlap";
/// What the manifest must say of an argument or a result, once its type no longer does.
inline constexpr llvm::StringLiteral shapeAttrName = "rlwe.shape";
inline constexpr llvm::StringLiteral layoutAttrName = "rlwe.layout";
/// On an argument: the level at which it must enter.
inline constexpr llvm::StringLiteral levelAttrName = "rlwe.level";
/// On the module: the packing, and the rows in one chunk of a dynamic axis.
inline constexpr llvm::StringLiteral packingAttrName = "rlwe.packing";
inline constexpr llvm::StringLiteral chunkRowsAttrName = "rlwe.chunk_rows";

inline int64_t chunkRowsOf(mlir::Operation *module) {
  auto rows = module->getAttrOfType<mlir::IntegerAttr>(chunkRowsAttrName);
  return rows ? rows.getInt() : 1;
}

inline bool isCiphertext(mlir::Value value) { return mlir::isa<CiphertextType>(value.getType()); }

inline CiphertextType typeOf(mlir::Value value) {
  return mlir::cast<CiphertextType>(value.getType());
}

inline int64_t batchOf(mlir::Value value) {
  auto plain = mlir::dyn_cast<PlaintextType>(value.getType());
  return plain ? plain.getBatch() : typeOf(value).getBatch();
}

inline bool givesCiphertext(mlir::Operation *op) {
  return op->getNumResults() == 1 && isCiphertext(op->getResult(0));
}

inline auto ciphertextOperands(mlir::Operation *op) {
  return llvm::make_filter_range(op->getOperands(), isCiphertext);
}

/// Whether `op` multiplies two ciphertexts.
inline bool isProduct(mlir::Operation *op) {
  auto dot = mlir::dyn_cast<DotOp>(op);
  return dot && isCiphertext(dot.getRhs());
}

} // namespace ringsmith::rlwe
