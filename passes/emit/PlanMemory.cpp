// Plans memory.
//
// Any free row can hold any value, so the arena is exactly as large as the most rows that are alive
// at once. The row freed last is taken first, since it may still be in the cache, and a transform
// that is the last reader of its row works in place.

#include "passes/emit/StepWriter.h"

#include <numeric>

namespace ringsmith::emit {

Row planMemory(RowGraph &graph, const std::vector<Batch> &batches, Schedule &schedule) {
  std::vector<uint32_t> reads = graph.removeDeadRows();
  std::vector<Row> places(reads.size(), none);
  std::iota(places.begin(), places.begin() + graph.fixedRows, 0);
  std::vector<Row> free;
  Row arena = graph.fixedRows;

  const auto allocate = [&](const RowGraph::Job &job) {
    const bool mayOverwrite = job.kernel == Kernel::Forward || job.kernel == Kernel::Inverse ||
                              job.kernel == Kernel::Reduce;
    if (mayOverwrite && job.inputs[0].a >= graph.fixedRows && reads[job.inputs[0].a] == 1) {
      // One read that never happens keeps the row from being freed.
      ++reads[job.inputs[0].a];
      return places[job.inputs[0].a];
    }
    if (free.empty())
      return arena++;
    const Row row = free.back();
    free.pop_back();
    return row;
  };

  StepWriter writer(graph, places, schedule);
  for (const Batch &batch : batches) {
    for (const uint32_t index : batch)
      for (const RowGraph::Output &output : graph.jobs[index].outputs)
        if (output.row != none && output.row >= graph.fixedRows)
          places[output.row] = allocate(graph.jobs[index]);
    writer.write(batch);
    for (const uint32_t index : batch)
      graph.jobs[index].forEachRead([&](Row row) {
        if (--reads[row] == 0 && row >= graph.fixedRows)
          free.push_back(places[row]);
      });
  }
  return arena;
}

} // namespace ringsmith::emit
