#include "passes/analysis/MinCut.h"

#include <algorithm>

namespace ringsmith {

MinCut::Node MinCut::addNode() {
  outgoing.emplace_back();
  return outgoing.size() - 1;
}

void MinCut::addEdge(Node from, Node to, int64_t cost) {
  outgoing[from].push_back(edges.size());
  edges.push_back({to, cost});
  outgoing[to].push_back(edges.size());
  edges.push_back({from, 0});
}

std::vector<int> MinCut::distancesToSink() const {
  std::vector<int> distances(outgoing.size(), -1);
  distances[sink] = 0;
  std::vector<Node> queue{sink};
  for (size_t next = 0; next < queue.size(); ++next)
    for (const uint32_t edge : outgoing[queue[next]])
      if (const Node from = edges[edge].to; edges[edge ^ 1].room > 0 && distances[from] < 0) {
        distances[from] = distances[queue[next]] + 1;
        queue.push_back(from);
      }
  return distances;
}

void MinCut::saturateShortestPaths(std::vector<int> distances) {
  std::vector<size_t> tried(outgoing.size());
  std::vector<uint32_t> path;
  while (distances[source] >= 0) {
    const Node node = path.empty() ? source : edges[path.back()].to;
    if (node == sink) {
      int64_t flow = infinite;
      for (const uint32_t edge : path)
        flow = std::min(flow, edges[edge].room);
      for (const uint32_t edge : path) {
        edges[edge].room -= flow;
        edges[edge ^ 1].room += flow;
      }
      path.clear();
    } else if (tried[node] == outgoing[node].size()) {
      distances[node] = -1;
      if (!path.empty())
        path.pop_back();
    } else if (const uint32_t edge = outgoing[node][tried[node]];
               edges[edge].room > 0 && distances[edges[edge].to] == distances[node] - 1) {
      path.push_back(edge);
    } else {
      ++tried[node];
    }
  }
}

std::vector<bool> MinCut::solve() {
  std::vector<int> distances = distancesToSink();
  while (distances[source] >= 0) {
    saturateShortestPaths(distances);
    distances = distancesToSink();
  }
  std::vector<bool> onSourceSide;
  onSourceSide.reserve(distances.size());
  for (const int distance : distances)
    onSourceSide.push_back(distance < 0);
  return onSourceSide;
}

} // namespace ringsmith
