// The rlwe dialect: batches of ciphertexts, under any scheme.

#pragma once

#include "dialects/fhe/Fhe.h"
#include "dialects/rlwe/Steps.h"
#include "dialects/rs/Cost.h"
#include "dialects/rs/Tables.h"

namespace ringsmith::rlwe {

/// The keys and the switches of one op.
struct KeyUse {
  /// Galois elements, ascending. There is at least one.
  std::vector<uint32_t> galois;
  /// A linear transform has `later` ones too, after that many `sums` of products.
  rs::Switches first, later = {};
  double sums = 0;
};

class NoiseTerms;
class Rules;

/// What CiphertextOpInterface asks of every op.
mlir::LogicalResult verifyCiphertexts(mlir::Operation *op);

} // namespace ringsmith::rlwe

#include "dialects/rlwe/Dialect.h.inc"
#include "dialects/rlwe/Interfaces.h.inc"

#define GET_TYPEDEF_CLASSES
#include "dialects/rlwe/Types.h.inc"

#define GET_OP_CLASSES
#include "dialects/rlwe/Ops.h.inc"

namespace ringsmith::rlwe {

inline bool isCiphertext(mlir::Value value) { return mlir::isa<CiphertextType>(value.getType()); }

inline CiphertextType typeOf(mlir::Value value) {
  return mlir::cast<CiphertextType>(value.getType());
}

inline int64_t batchOf(mlir::Value value) {
  auto plain = mlir::dyn_cast<PlaintextType>(value.getType());
  return plain ? plain.getBatch() : typeOf(value).getBatch();
}

inline auto ciphertextOperands(mlir::Operation *op) {
  return llvm::make_filter_range(op->getOperands(), isCiphertext);
}

/// Whether `op` multiplies two ciphertexts.
inline bool isProduct(mlir::Operation *op) {
  auto dot = mlir::dyn_cast<DotOp>(op);
  return dot && isCiphertext(dot.getRhs());
}

/// Whether `op` multiplies its ciphertexts by scalars or plaintexts, which can absorb a ratio of
/// scales.
inline bool weighs(mlir::Operation *op) {
  return mlir::isa<CombineOp, DotOp, LinearTransformOp>(op) && !isProduct(op);
}

/// The share by which the `modulus` of an `rlwe.mod_raise` may differ from the chain's.
inline constexpr long double modulusPrecision = 0x1p-52L;

/// How far a bootstrap's sine of that period lies from a number of that magnitude, at most.
long double sineError(long double magnitude, long double period);

/// The ciphertext values of a circuit, in order, those inside its ops too.
std::vector<mlir::Value> ciphertextsOf(rs::CircuitOp circuit);

/// The highest level in a circuit.
unsigned topLevelOf(rs::CircuitOp circuit);

/// How often the ciphertexts of `op` are computed in one evaluation: in each round of the loops
/// around it, in each call of its procedure, and for each ciphertext of a polynomial.
double timesOf(mlir::Operation *op);

} // namespace ringsmith::rlwe
