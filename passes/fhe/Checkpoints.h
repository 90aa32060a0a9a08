// Cuts a long linear recurrence into blocks, so that n steps take two matrices of n^1.5 terms, and
// not one of n^2 / 2.
//
// A *checkpoint* is a state at the end of a block. One matrix gives all checkpoints from the
// inputs. The other gives each step from the inputs of its own block, and the checkpoint before
// that. For y[i] = a y[i - 1] + x[i], in blocks of two:
//
//   s0 = a x0 + x1                       y0 = x0           y1 = s0
//   s1 = a^3 x0 + a^2 x1 + a x2 + x3     y2 = a s0 + x2    y3 = s1
//                                        y4 = a s1 + x4    y5 = a^2 s1 + a x4 + x5
//
// Nothing here knows what a step is. Any values may be checkpoints, and the sums stay the same.

#pragma once

#include "dialects/fhe/Builder.h"

namespace ringsmith::fhe {

/// The maps by which a value reaches the root of a linear region, and then each stack of
/// checkpoints. It lacks those stacks that came after it was last added to.
using Reach = llvm::SmallVector<std::vector<LinearMap>, 1>;

/// The terms of the root's sum, and then of each stack's.
using Sums = llvm::SmallVector<std::vector<Piece>, 1>;

/// Checkpoints of one shape are stacked along a new first axis.
class Checkpoints {
public:
  /// From here on the root reads `value` from its stack, and it is that which `value` reaches.
  void add(mlir::Value value, Reach &reach);

  /// Gives the maps of `sums` the stacks' final shapes, and returns the maps from each stack to the
  /// root. Nothing may be added afterwards.
  std::vector<std::vector<LinearMap>> close(Sums &sums, const Arithmetic &arithmetic);

private:
  struct Stack {
    /// Of one checkpoint.
    Axes shape;
    int64_t count = 0;
    std::vector<LinearMap> readers = {};
  };

  std::vector<Stack> stacks;
};

} // namespace ringsmith::fhe
