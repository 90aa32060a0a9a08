// Writes jobs in the form that the kernels read.

#pragma once

#include "passes/emit/RowGraph.h"

#include <map>

namespace ringsmith::emit {

class StepWriter {
public:
  /// `places` maps the graph's rows to the arena's.
  StepWriter(const RowGraph &graph, const std::vector<Row> &places, Schedule &schedule)
      : graph(graph), places(places), schedule(schedule) {}

  /// Appends one step.
  void write(const Batch &batch);

private:
  TransformJob transform(const RowGraph::Job &job);
  ReduceJob reduce(const RowGraph::Job &job);
  DotJob dot(const RowGraph::Job &job);
  CombineJob combine(const RowGraph::Job &job);
  ConvertJob convert(const RowGraph::Job &job);

  Row place(Row row) const { return row == none ? none : places[row]; }
  Offset inputRows(const RowGraph::Job &job);
  /// Stores a list of constants, once however many jobs use it.
  Offset share(const std::vector<uint32_t> &list);

  const RowGraph &graph;
  const std::vector<Row> &places;
  Schedule &schedule;
  std::map<std::vector<uint32_t>, Offset> shared;
};

} // namespace ringsmith::emit
