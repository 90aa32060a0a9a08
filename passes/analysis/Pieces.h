// Reads any op that is linear as a sum of maps of its operands.

#pragma once

#include "dialects/fhe/Fhe.h"
#include "passes/analysis/LinearMap.h"

namespace ringsmith::fhe {

/// A value, and the map through which it reaches a sum.
struct Piece {
  mlir::Value value;
  LinearMap map;
};

/// The numbers of `value`, if it is a constant whose elements are not polynomials.
std::optional<Numbers> constantOf(mlir::Value value);

/// Those numbers with their errors, compacted.
Table<Rounded> roundedTableOf(ConstantOp constant);

/// Whether `op` is a contract that sums no axis.
bool isElementwise(mlir::Operation *op);

/// The number of products in each element of the result.
int64_t summedSize(ContractOp op);

/// Whether `op` gives a sum of constant linear maps of its operands.
bool isLinear(mlir::Operation *op);

/// The pieces of which such an op gives the sum. They have the same active result axes.
std::vector<Piece> piecesOf(mlir::Operation *op, const Arithmetic &arithmetic);

} // namespace ringsmith::fhe
