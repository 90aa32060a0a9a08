// Keeps the bounds on the weights' rounding small in a recurrence whose steps cancel.
//
// Under y[i] = 1.5 y[i - 1] - 0.7 y[i - 2] + x[i] the weights die away, but a bound on their errors
// that is carried from step to step grows by 1.5 + 0.7, and passes any tolerance in 40 steps.
//
// An error d in the weight of y[k] moves the result by d y[k]. If y[k] is itself an element of the
// result, then its weights are among those that are being found, and need no bound of their own. So
// d is *parked* there, and carried no further. Let D be the most that is parked in one row, and g
// the largest weight of some leaf, as found. Its largest true weight G is at most g + D G, which is
// under 2g if D < 1/2. So at the end each of its weights gains an error of 2 D g.

#pragma once

#include "passes/fhe/Checkpoints.h"

#include <map>

namespace ringsmith::fhe {

/// Amounts that are added to the rows of some maps with one result.
class RowSums {
public:
  void add(const LinearMap &map, const Term &term, double amount) {
    sums[map.axes][term.row] += amount;
  }
  /// No element of the result has more in all.
  double largest() const;

private:
  /// Maps with other axes number their rows differently.
  std::map<Axes, llvm::DenseMap<int64_t, double>> sums;
};

class ParkedErrors {
public:
  /// This parks nothing.
  ParkedErrors() = default;
  /// Errors may be parked at the operands that `stack` copies whole.
  explicit ParkedErrors(GatherOp stack);

  /// Takes the errors out of the maps of `value`, once those of any value have grown large.
  void park(mlir::Value value, Reach &reach);
  bool isParking() const { return hasGrown; }

  /// Adds the parked errors to all weights, those by which the root reads checkpoints included.
  /// The root must be `stack`. Returns false if they are too large to bound.
  bool settle(Sums &leaves, std::vector<std::vector<LinearMap>> &readers) const;

  mlir::Operation *stack = nullptr;

private:
  llvm::DenseSet<mlir::Value> copied;
  bool hasGrown = false;
  /// For the root, and for the stacks of checkpoints.
  RowSums ofRoot, ofStacks;
};

} // namespace ringsmith::fhe
