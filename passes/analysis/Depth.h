// The levels that values have spent, at any stage whose ops know their depth.

#pragma once

#include "dialects/rs/Rs.h"

namespace ringsmith {

/// The levels between the deepest operand of `op` and its result.
inline unsigned depthOf(mlir::Operation *op) {
  auto spender = mlir::dyn_cast<rs::DepthOpInterface>(op);
  return spender ? spender.getDepth() : 0;
}

/// Whether `op`, or an op inside it, spends a level.
bool spendsLevels(mlir::Operation *op);

class Depths {
public:
  /// Where the count starts: at the inputs, or anew after each op that refreshes.
  enum class Since : uint8_t { Input, Refresh };

  explicit Depths(rs::CircuitOp circuit, Since since = Since::Input) : since(since) {
    visit(*circuit.getBody());
  }

  /// On the longest path to `value`, in any round of the loops around it.
  unsigned operator[](mlir::Value value) const { return depths.lookup(value); }
  /// That of the deepest value outside all procedures.
  unsigned total() const { return deepest; }

private:
  void visit(mlir::Block &block);
  void visit(rs::RepeatOp loop);

  Since since;
  llvm::DenseMap<mlir::Value, unsigned> depths;
  unsigned deepest = 0;
};

} // namespace ringsmith
