#include "passes/bootstrap/Placement.h"

#include <gtest/gtest.h>

#include <random>

namespace ringsmith::bootstrap {
namespace {

/// The cost of bootstrapping the nodes in `chosen`, or infinity if some node then lacks levels.
double costOf(const std::vector<Node> &nodes, Budget budget, uint64_t chosen) {
  std::vector<int64_t> levels;
  double cost = 0;
  for (const Node &node : nodes) {
    int64_t left = node.operands.empty() ? node.start : budget.restored;
    for (const uint32_t operand : node.operands)
      left = std::min(left, levels[operand]);
    left -= node.depth;
    if ((chosen >> levels.size() & 1) != 0) {
      cost += left >= budget.taken ? node.cost : INFINITY;
      left = budget.restored;
    }
    if (left < node.least)
      return INFINITY;
    levels.push_back(left);
  }
  return cost;
}

std::vector<Node> randomGraph(std::mt19937 &draws, Budget budget) {
  std::vector<Node> nodes(4 + draws() % 10);
  for (uint32_t index = 0; index < nodes.size(); ++index) {
    Node &node = nodes[index];
    node.cost = static_cast<double>(1 + draws() % 4);
    node.least = draws() % 6 == 0 ? draws() % (budget.restored + 1) : 0;
    if (index == 0 || draws() % 8 == 0) {
      node.start = budget.restored - draws() % 3;
      continue;
    }
    node.depth = draws() % 4;
    node.operands = {index - 1 - static_cast<uint32_t>(draws() % std::min(index, 2U))};
    while (draws() % 3 == 0)
      node.operands.push_back(draws() % index);
  }
  return nodes;
}

TEST(Placement, MatchesExhaustiveSearch) {
  int bootstrapped = 0, refused = 0;
  for (unsigned seed = 0; seed < 2000; ++seed) {
    std::mt19937 draws(seed);
    const auto taken = static_cast<unsigned>(1 + draws() % 3);
    const Budget budget{taken, static_cast<unsigned>(taken + 2 + draws() % 4)};
    const std::vector<Node> nodes = randomGraph(draws, budget);
    double least = INFINITY;
    for (uint64_t chosen = 0; chosen >> nodes.size() == 0; ++chosen)
      least = std::min(least, costOf(nodes, budget, chosen));

    const std::optional<Placement> placement = place(nodes, budget);
    ASSERT_EQ(placement ? placement->cost : INFINITY, least) << "seed " << seed;
    uint64_t chosen = 0;
    for (const uint32_t node : placement.value_or(Placement()).nodes)
      chosen |= uint64_t{1} << node;
    ASSERT_EQ(costOf(nodes, budget, chosen), least) << "seed " << seed;
    bootstrapped += chosen != 0 ? 1 : 0;
    refused += placement ? 0 : 1;
  }
  EXPECT_GT(bootstrapped, 1000);
  EXPECT_GT(refused, 10);
}

TEST(Placement, ALittleEffortStillPlacesSoundly) {
  const Budget budget{2, 6};
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 draws(seed);
    const std::vector<Node> nodes = randomGraph(draws, budget);
    const Placement placement = place(nodes, budget, 0).value_or(Placement{{}, INFINITY});
    uint64_t chosen = 0;
    for (const uint32_t node : placement.nodes)
      chosen |= uint64_t{1} << node;
    EXPECT_EQ(costOf(nodes, budget, chosen), placement.cost) << "seed " << seed;
    EXPECT_EQ(std::isfinite(placement.cost), place(nodes, budget).has_value()) << "seed " << seed;
  }
}

} // namespace
} // namespace ringsmith::bootstrap
