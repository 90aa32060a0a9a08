// The poly dialect: batches of polynomials in a residue number system.

#pragma once

#include "dialects/Tables.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace ringsmith::poly {

enum class Domain : uint8_t { Any, Coeff, Ntt, Dgt };

/// Positions of primes, ascending.
using Primes = std::vector<uint32_t>;

} // namespace ringsmith::poly

#include "dialects/poly/Dialect.h.inc"

#define GET_TYPEDEF_CLASSES
#include "dialects/poly/Types.h.inc"

#define GET_OP_CLASSES
#include "dialects/poly/Ops.h.inc"

namespace ringsmith::poly {

inline bool isRns(mlir::Value value) { return mlir::isa<RnsType>(value.getType()); }
inline RnsType typeOf(mlir::Value value) { return mlir::cast<RnsType>(value.getType()); }

/// The primes of `all` that `some` lacks.
Primes without(llvm::ArrayRef<uint32_t> all, llvm::ArrayRef<uint32_t> some);

/// The domain in which an op takes its operands, and gives its result unless it is a transform.
enum class Needs : uint8_t { Either, Coefficients, Transformed };
Needs domainNeededBy(mlir::Operation *op);

} // namespace ringsmith::poly
