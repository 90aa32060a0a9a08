// What the files of single ops share.

#pragma once

#include "dialects/rlwe/NoiseTerms.h"

namespace ringsmith::rlwe {

mlir::LogicalResult verifyElementwise(mlir::Operation *op);
mlir::LogicalResult verifyGalois(mlir::Operation *op, llvm::ArrayRef<int32_t> elements);
/// For an op that has no operands to tell its magnitudes.
mlir::LogicalResult verifyHasBounds(mlir::Operation *op, mlir::DenseF64ArrayAttr bounds);

/// The Galois elements among `elements` that need a key, ascending.
std::vector<uint32_t> keysAmong(llvm::ArrayRef<int32_t> elements);

/// Counts the rows of plaintexts that have that many primes.
void addPlaintexts(rs::Work &work, mlir::Value plain, double primes);
/// Counts the descents of an op's operands.
void addDescents(rs::Work &work, mlir::Operation *op, const Rules &rules);
rs::SwitchShape switchShapeOf(KeySwitchOpInterface op, const Rules &rules);

} // namespace ringsmith::rlwe
