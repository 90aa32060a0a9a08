// The levels that values have spent, at any stage whose ops know their depth.

#pragma once

#include "dialects/rs/Rs.h"

namespace ringsmith {

/// The levels between the deepest operand of `op` and its result.
inline unsigned depthOf(mlir::Operation *op) {
  auto spender = mlir::dyn_cast<rs::DepthOpInterface>(op);
  return spender ? spender.getDepth() : 0;
}

class Depths {
public:
  explicit Depths(rs::CircuitOp circuit) { visit(*circuit.getBody()); }

  /// On the longest path to `value`. A loop counts as one round, since none that is kept spends a
  /// level.
  unsigned operator[](mlir::Value value) const { return depths.lookup(value); }
  /// That of the deepest value.
  unsigned total() const { return deepest; }

private:
  void visit(mlir::Block &block);

  llvm::DenseMap<mlir::Value, unsigned> depths;
  unsigned deepest = 0;
};

} // namespace ringsmith
