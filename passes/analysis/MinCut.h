// Minimum cuts, by Dinic's algorithm.

#pragma once

#include <cstdint>
#include <vector>

namespace ringsmith {

class MinCut {
public:
  using Node = uint32_t;
  static constexpr Node source = 0, sink = 1;
  static constexpr int64_t infinite = INT64_MAX / 4;

  Node addNode();
  /// It costs `cost` to put `from` on the source's side and `to` on the sink's.
  void addEdge(Node from, Node to, int64_t cost = infinite);

  /// For each node, whether it is on the source's side. Of the cheapest cuts, this is the one
  /// nearest the sink. Some cut must be finite.
  std::vector<bool> solve();

private:
  /// Edges come in pairs: the reverse of edge e is e ^ 1.
  struct Edge {
    Node to;
    int64_t room;
  };

  /// The distance of each node to the sink, along edges with room, or -1.
  std::vector<int> distancesToSink() const;
  void saturateShortestPaths(std::vector<int> distances);

  std::vector<Edge> edges;
  std::vector<std::vector<uint32_t>> outgoing{2};
};

} // namespace ringsmith
