// The poly dialect: batches of polynomials in a residue number system.

#pragma once

#include "dialects/rs/Tables.h"

#include "mlir/IR/PatternMatch.h"

namespace ringsmith::poly {

enum class Domain : uint8_t { Any, Coeff, Ntt, Dgt };

enum class Needs : uint8_t { Either, Coefficients, Transformed };

} // namespace ringsmith::poly

#include "dialects/poly/Dialect.h.inc"
#include "dialects/poly/Interfaces.h.inc"

#define GET_TYPEDEF_CLASSES
#include "dialects/poly/Types.h.inc"

#define GET_OP_CLASSES
#include "dialects/poly/Ops.h.inc"

namespace ringsmith::poly {

inline bool isRns(mlir::Value value) { return mlir::isa<RnsType>(value.getType()); }
inline RnsType typeOf(mlir::Value value) { return mlir::cast<RnsType>(value.getType()); }

/// The primes of `all` that `some` lacks.
Positions without(llvm::ArrayRef<uint32_t> all, llvm::ArrayRef<uint32_t> some);
Positions unionOf(llvm::ArrayRef<uint32_t> a, llvm::ArrayRef<uint32_t> b);

} // namespace ringsmith::poly
