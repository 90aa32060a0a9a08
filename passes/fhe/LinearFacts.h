// What `fhe-linearize` knows of each linear op, and how it pushes maps back through one.

#pragma once

#include "passes/fhe/Checkpoints.h"

namespace ringsmith::fhe {

/// A stack of this many values comes from a long loop. Each would have a ciphertext to itself, and
/// rotations to get there, though it has no more elements or terms than `mostTermsOfScalar`.
inline constexpr int64_t longStack = 16, mostTermsOfScalar = 64;

/// `op` may be null.
bool isLongStack(mlir::Operation *op);

struct Facts {
  /// The operands that `maps` apply to. A contract's weights are not among them.
  mlir::OperandRange sources{nullptr, 0};
  std::vector<LinearMap> maps;
  /// The terms that read something other than a constant, and whether no row has two of them.
  int64_t terms = 0;
  bool onlyMoves = true;
  /// Whether it, or a linear op that feeds it, spends a level on fractions.
  bool spends = false;
  /// The levels that it counts for, and the most that a chain of linear ops does, up to it.
  unsigned depth = 0, chain = 0;
  /// Whether it adds a constant to something else.
  bool shifts = false;
  /// Whether it is in its final form.
  bool done = false;
};

/// Of a linear op, given the `facts` of those before it.
Facts factsOf(mlir::Operation *op, const llvm::DenseMap<mlir::Operation *, Facts> &facts,
              const Arithmetic &arithmetic);

int64_t countTerms(llvm::ArrayRef<LinearMap> maps);
int64_t countTerms(const Reach &reach);

/// Each map of `reach` after each map of the op, by source; or nothing, if there would be more than
/// `limit` terms.
std::optional<std::vector<Reach>> pushThrough(const Reach &reach, const Facts &op, int64_t limit,
                                              const Arithmetic &arithmetic);

} // namespace ringsmith::fhe
