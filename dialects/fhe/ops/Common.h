// What the files of single ops share.

#pragma once

#include "dialects/fhe/Builder.h"
#include "dialects/fhe/Views.h"

namespace ringsmith::fhe {

bool broadcasts(llvm::ArrayRef<int64_t> from, llvm::ArrayRef<int64_t> to);
bool allWithin(llvm::ArrayRef<int64_t> numbers, int64_t first, int64_t end);

mlir::LogicalResult verifyElementwise(mlir::Operation *op);
mlir::LogicalResult verifyBinary(mlir::Operation *op);
mlir::LogicalResult verifyReduction(mlir::Operation *op, llvm::ArrayRef<int64_t> axes);
mlir::LogicalResult verifyNumbers(mlir::Operation *op, mlir::ElementsAttr numbers);
mlir::LogicalResult verifyNoBits(mlir::Operation *op);

inline constexpr Range zeroRange{.whole = true};

/// Whether the host computes the op in floating point. It uses long doubles, and each of its steps
/// adds to a range's error. Secret values round only as noise, which is counted later.
inline bool isRoundedOnHost(mlir::Operation *op) {
  return !isSecret(op->getResult(0)) && !arithmeticOf(op->getResult(0)).exact;
}

/// The ranges between two tensors of ends.
Table<Range> between(mlir::Attribute lows, mlir::Attribute highs);

/// The file and line of `op`, for the interpreter's messages.
std::string placeOf(mlir::Operation *op);

/// A tensor of numbers, as the interpreter takes it in the arithmetic of `op`.
clear::Array clearArrayOf(mlir::Operation *op, mlir::Attribute numbers);

} // namespace ringsmith::fhe
