// Orders jobs into steps.
//
// A key switch has many times the rows of its result, so a large batch must not take each step
// whole. Checkpoints are visited in order, and each adds the jobs that it still needs to the
// current tile, until that is full. The jobs of one op share most, so an op that overflows a tile
// first gets one of its own. Within a tile a job joins the first step of its kernel that
// comes after its operands: so unrelated ops share launches, and a small circuit takes few.

#include "passes/emit/RowGraph.h"

#include "llvm/ADT/STLExtras.h"

namespace ringsmith::emit {
namespace {

class Tiler {
public:
  explicit Tiler(const RowGraph &graph)
      : graph(graph), taken(graph.jobs.size()), stepOf(graph.jobs.size()) {}

  std::vector<Batch> run(size_t tileRows) {
    for (const std::vector<RowGraph::Checkpoint> &op : graph.checkpoints) {
      size_t earlierJobs = tile.size(), earlierRows = rows;
      for (const RowGraph::Checkpoint &checkpoint : op) {
        gather(checkpoint);
        if (rows >= tileRows)
          flush(std::exchange(earlierJobs, 0), std::exchange(earlierRows, 0));
        if (rows >= tileRows)
          flush(tile.size(), rows);
      }
    }
    flush(tile.size(), rows);
    return std::move(steps);
  }

private:
  void gather(const RowGraph::Checkpoint &checkpoint) {
    const auto need = [&](Row row) {
      if (const uint32_t job = graph.producers[row]; job != none && !taken[job]) {
        taken[job] = true;
        tile.push_back(job);
        rows += graph.jobs[job].outputs.size();
      }
    };
    size_t next = tile.size();
    llvm::for_each(checkpoint, need);
    for (; next < tile.size(); ++next)
      graph.jobs[tile[next]].forEachRead(need);
  }

  /// Ends a tile after the first so many jobs that were gathered, which write so many rows.
  void flush(size_t jobCount, size_t rowCount) {
    const size_t first = steps.size();
    const llvm::MutableArrayRef<uint32_t> jobs(tile.data(), jobCount);
    llvm::sort(jobs);
    for (const uint32_t index : jobs) {
      const RowGraph::Job &job = graph.jobs[index];
      size_t step = first;
      job.forEachRead([&](Row row) {
        if (graph.producers[row] != none)
          step = std::max(step, stepOf[graph.producers[row]] + 1);
      });
      while (step < steps.size() && graph.jobs[steps[step].front()].kernel != job.kernel)
        ++step;
      steps.resize(std::max(steps.size(), step + 1));
      steps[step].push_back(index);
      stepOf[index] = step;
    }
    // Jobs of one prime share twiddles, keys and operands, which then stay in the cache.
    for (Batch &step : llvm::drop_begin(steps, first))
      llvm::sort(step, [&](uint32_t a, uint32_t b) {
        return std::pair(graph.jobs[a].prime, a) < std::pair(graph.jobs[b].prime, b);
      });
    tile.erase(tile.begin(), tile.begin() + std::ssize(jobs));
    rows -= rowCount;
  }

  const RowGraph &graph;
  std::vector<bool> taken;
  std::vector<size_t> stepOf;
  std::vector<uint32_t> tile;
  size_t rows = 0;
  std::vector<Batch> steps;
};

} // namespace

std::vector<Batch> tileJobs(const RowGraph &graph, size_t tileRows) {
  return Tiler(graph).run(tileRows);
}

} // namespace ringsmith::emit
