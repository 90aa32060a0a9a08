// Where to bootstrap, as a problem on a graph.

#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <optional>
#include <vector>

namespace ringsmith::bootstrap {

/// A bootstrap takes a value that has at least `taken` levels left, and gives it `restored`.
struct Budget {
  unsigned taken, restored;
};

/// One value. It has `depth` levels fewer than the poorest of its operands, which are earlier
/// nodes.
struct Node {
  llvm::SmallVector<uint32_t, 2> operands = {};
  unsigned depth = 0;
  /// The levels of a node with no operands.
  unsigned start = 0;
  /// The levels that it must have, after its bootstrap if it gets one.
  unsigned least = 0;
  /// Of bootstrapping it. It is infinite where that is not allowed.
  double cost = 1;
};

struct Placement {
  /// The nodes that are bootstrapped, for all their users.
  std::vector<uint32_t> nodes;
  double cost = 0;
};

/// The levels that each node would need, if nothing after it were bootstrapped.
std::vector<unsigned> needsOf(llvm::ArrayRef<Node> nodes);

/// The cheapest placement, and of equal ones a late one; or nothing, if the budget is too small for
/// some node. It compares about `effort` pairs of states at most. A graph that would take more gets
/// a good placement, and perhaps not the cheapest. The default takes a tenth of a second.
std::optional<Placement> place(llvm::ArrayRef<Node> nodes, Budget budget, size_t effort = 1 << 23);

} // namespace ringsmith::bootstrap
