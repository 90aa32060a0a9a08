// Builds rotations from the keys that an earlier manifest has.

#pragma once

#include "dialects/rs/Rs.h"

namespace ringsmith::layout {

class Routes {
public:
  explicit Routes(rs::CircuitOp circuit);

  /// Galois elements whose product is `galois`, as few as can be, and each with a key. With no
  /// earlier manifest, or if its keys cannot do it, that is `galois` itself.
  llvm::SmallVector<int32_t, 1> stepsTo(int32_t galois) const;
  bool takesSeveralSteps(int32_t galois) const {
    return lastSteps.contains(galois) && lastSteps.at(galois).second != 1;
  }

private:
  /// For each element that can be reached: the last step to it, and the element before that.
  llvm::DenseMap<int32_t, std::pair<int32_t, int32_t>> lastSteps;
};

} // namespace ringsmith::layout
