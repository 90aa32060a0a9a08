// The fhe dialect: arrays of secret and public numbers.

#pragma once

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "dialects/fhe/Dialect.h.inc"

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

} // namespace ringsmith::fhe
