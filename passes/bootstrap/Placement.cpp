// Dynamic programming over cuts.
//
// After each node, a cut parts the nodes so far from the rest. All that the rest can see of the
// choices so far is the levels of the values that cross the cut. So for each such *state*, only the
// cheapest way to it is kept; and a state is dropped if another costs no more and has as many
// levels in each value.
//
// Take y = x + f(x), where x has 3 levels, f spends 2, and a bootstrap takes 1 and restores 4. The
// cut after f crosses x and f(x):
//
//   bootstrapped   levels of x, f(x)   cost
//   nothing        3, 1                0
//   x              4, 2                1
//   f(x)           3, 4                1
//   both           4, 4                2
//
// After the sum only y is left. It has 1 level at no cost, and 4 at a cost of 1, by a bootstrap of
// its own. That beats all the other ways.

#include "passes/bootstrap/Placement.h"

#include "llvm/ADT/STLExtras.h"

#include <algorithm>
#include <cmath>

namespace ringsmith::bootstrap {
namespace {

/// A cut of a chain has two or three states, so this many are kept however large the graph.
constexpr size_t leastStates = 8;
constexpr uint32_t noChoice = UINT32_MAX;
/// Sums of the same costs in another order differ by less.
constexpr double rounding = 1e-9;

/// A value that crosses the cut, and has fewer levels than its later users could spend.
struct Shortage {
  uint32_t node;
  unsigned levels;
};

struct State {
  /// In the order of their nodes.
  llvm::SmallVector<Shortage, 4> shortages = {};
  double cost = 0;
  /// The last bootstrap on the way to it, in `Placer::choices`.
  uint32_t choice = noChoice;

  const Shortage *find(uint32_t node) const {
    const Shortage *found = std::ranges::lower_bound(shortages, node, {}, &Shortage::node);
    return found != shortages.end() && found->node == node ? found : nullptr;
  }
  bool beats(const State &other) const {
    return cost <= other.cost + rounding && llvm::all_of(shortages, [&](Shortage own) {
             const Shortage *theirs = other.find(own.node);
             return theirs && theirs->levels <= own.levels;
           });
  }
};

class Placer {
public:
  Placer(llvm::ArrayRef<Node> nodes, Budget budget, size_t effort)
      : nodes(nodes), budget(budget),
        mostStates(
            std::max(leastStates, static_cast<size_t>(std::sqrt(effort / (nodes.size() + 1))))),
        wanted(nodes.size()), floors(nodes.size()), wantedAfter(nodes.size()) {
    const std::vector<unsigned> needs = needsOf(nodes);
    for (size_t index = nodes.size(); index-- > 0;) {
      const Node &node = nodes[index];
      floors[index] = std::max(floors[index], node.least);
      for (const uint32_t operand : node.operands)
        wantedAfter[index].push_back(wanted[operand]);
      for (const uint32_t operand : node.operands) {
        wanted[operand] =
            std::max(wanted[operand], std::min(node.depth + needs[index], budget.restored));
        floors[operand] =
            std::max(floors[operand],
                     node.depth + (std::isinf(node.cost) ? floors[index]
                                                         : std::min(needs[index], budget.taken)));
      }
    }
  }

  std::optional<Placement> run() {
    std::vector<State> states(1);
    for (uint32_t index = 0; index < nodes.size(); ++index) {
      std::vector<State> next;
      for (const State &state : states)
        advance(state, index, next);
      states = std::move(next);
      prune(states);
      if (states.empty())
        return std::nullopt;
    }
    Placement placement{{}, states.front().cost};
    for (uint32_t choice = states.front().choice; choice != noChoice;
         choice = choices[choice].before)
      placement.nodes.push_back(choices[choice].node);
    std::ranges::reverse(placement.nodes);
    return placement;
  }

private:
  struct Choice {
    uint32_t node, before;
  };

  /// Adds the states that follow from `state`, with and without a bootstrap of node `index`.
  void advance(State state, uint32_t index, std::vector<State> &next) {
    const Node &node = nodes[index];
    // An operand with no shortage has all that this node could use, as good as `restored`.
    unsigned levels = node.operands.empty() ? node.start : budget.restored;
    for (const uint32_t operand : node.operands)
      if (const Shortage *shortage = state.find(operand))
        levels = std::min(levels, shortage->levels);
    levels -= node.depth;
    for (auto [operand, later] : llvm::zip(node.operands, wantedAfter[index]))
      if (const Shortage *shortage = state.find(operand); shortage && shortage->levels >= later)
        state.shortages.erase(shortage);

    const bool isShort = levels < wanted[index], isEnough = levels >= floors[index];
    if ((isShort || !isEnough) && levels >= budget.taken && budget.restored >= floors[index] &&
        std::isfinite(node.cost)) {
      next.push_back(
          {state.shortages, state.cost + node.cost, static_cast<uint32_t>(choices.size())});
      choices.push_back({index, state.choice});
    }
    if (isShort)
      state.shortages.push_back({index, levels});
    if (isEnough)
      next.push_back(std::move(state));
  }

  /// Its cost, and about what it will take to make up for its shortages.
  double outlookOf(const State &state) const {
    double outlook = state.cost;
    for (const auto [node, levels] : state.shortages)
      if (std::isfinite(nodes[node].cost))
        outlook +=
            nodes[node].cost * (budget.restored - levels) / (budget.restored - budget.taken + 1);
    return outlook;
  }

  /// A state that beats another has the better outlook, and so comes before it.
  void prune(std::vector<State> &states) const {
    std::ranges::stable_sort(states, {}, [&](const State &state) {
      return std::pair(std::llround(outlookOf(state) / rounding),
                       state.choice == noChoice ? 0 : ~choices[state.choice].node);
    });
    std::vector<State> kept;
    for (State &state : states)
      if (kept.size() < mostStates &&
          llvm::none_of(kept, [&](const State &other) { return other.beats(state); }))
        kept.push_back(std::move(state));
    states = std::move(kept);
  }

  llvm::ArrayRef<Node> nodes;
  Budget budget;
  size_t mostStates;
  /// The levels of each node that its users could spend, and those without which one of them could
  /// neither finish nor be bootstrapped.
  std::vector<unsigned> wanted, floors;
  /// For each operand of each node, what its users after that node could spend.
  std::vector<llvm::SmallVector<unsigned, 2>> wantedAfter;
  std::vector<Choice> choices;
};

} // namespace

std::vector<unsigned> needsOf(llvm::ArrayRef<Node> nodes) {
  std::vector<unsigned> needs(nodes.size());
  for (size_t index = nodes.size(); index-- > 0;) {
    needs[index] = std::max(needs[index], nodes[index].least);
    for (const uint32_t operand : nodes[index].operands)
      needs[operand] = std::max(needs[operand], nodes[index].depth + needs[index]);
  }
  return needs;
}

std::optional<Placement> place(llvm::ArrayRef<Node> nodes, Budget budget, size_t effort) {
  return Placer(nodes, budget, effort).run();
}

} // namespace ringsmith::bootstrap
