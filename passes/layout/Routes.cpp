// A breadth-first search of the group of Galois elements. With keys for rotations by 1 and by 4,
// one by 6 takes the steps 4, 1 and 1.

#include "passes/layout/Routes.h"

namespace ringsmith::layout {

/// A longer route would cost more than new keys are worth.
static constexpr int mostSteps = 32;

Routes::Routes(rs::CircuitOp circuit) {
  if (!circuit.getEarlier())
    return;
  const uint64_t order = 2 * uint64_t{circuit.getRingAttr().getDegree()};
  std::vector<int32_t> reached{1};
  for (int steps = 0; steps < mostSteps; ++steps)
    for (const int32_t from : std::exchange(reached, {}))
      for (const uint32_t key : circuit.getEarlierAttr().getGalois()) {
        const auto to = static_cast<int32_t>(uint64_t{key} * from % order);
        if (key != relinearizationKey && to != 1 && lastSteps.try_emplace(to, key, from).second)
          reached.push_back(to);
      }
}

llvm::SmallVector<int32_t, 1> Routes::stepsTo(int32_t galois) const {
  if (!lastSteps.contains(galois))
    return {galois};
  llvm::SmallVector<int32_t, 1> steps;
  for (; galois != 1; galois = lastSteps.at(galois).second)
    steps.push_back(lastSteps.at(galois).first);
  return steps;
}

} // namespace ringsmith::layout
