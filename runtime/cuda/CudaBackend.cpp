#include "runtime/cuda/CudaBackend.h"

#include "runtime/cuda/Graph.h"
#include "runtime/cuda/Pacer.h"
#include "runtime/cuda/Transfers.h"
#include "runtime/kernels/Matrices.h"
#include "runtime/kernels/Memory.h"
#include "runtime/kernels/Procedures.h"
#include "runtime/kernels/Profile.h"
#include "runtime/math/Interrupt.h"

#include <algorithm>
#include <bit>
#include <map>

namespace ringsmith::cuda {
namespace {

/// A transform in two kernels takes this many words at a time, which the second finds in cache.
constexpr uint32_t cachedWords = 1 << 22;
/// What a block may have on every card from Ampere on.
constexpr uint32_t leastSharedBytes = 99 << 10;

class CudaBackend final : public Backend {
public:
  CudaBackend(const Ring &ring, Row rows, Limits limits)
      : ring(ring), bits(std::countr_zero(ring.length())),
        features(std::min(limits.features, device().features)),
        clusterBlocks(features == Features::Hopper ? limits.clusterBlocks : 1),
        sharedBytes(limits.features == Features::Hopper ? device().sharedBytes : leastSharedBytes),
        reservation(Target::Cuda, bytesOf(rows), freeBytes()), stream(makeStream()),
        twiddleWords(Twiddles{nullptr, bits}.size(ring.transform)),
        twiddles(allocate(size_t{twiddleWords} * ring.primes.size())),
        arena(allocate(size_t{rows} << bits)) {
    std::vector<uint32_t> tables;
    for (const uint32_t prime : ring.primes) {
      const uint32_t *words = twiddlesFor(prime, bits, ring.transform).words;
      tables.insert(tables.end(), words, words + twiddleWords);
    }
    cuda::upload(twiddles.get(), tables, stream.get());
    zero(0, rows);
  }

  void upload(Row first, std::span<const uint32_t> words) override {
    cuda::upload(row(first), words, stream.get());
  }

  void download(Row first, std::span<uint32_t> words) override {
    cuda::download(words, row(first), stream.get());
  }

  void copy(Row first, Backend &source, Row sourceFirst, Row count) override {
    const DeviceScope scope;
    check(cudaMemcpyAsync(row(first), source.data() + (size_t{sourceFirst} << bits), bytesOf(count),
                          cudaMemcpyDeviceToDevice, stream.get()));
    synchronize();
  }

  uint32_t *data() override { return arena.get(); }

  void wipe(Row first, Row count) override {
    // A forked child has no part in the card's memory.
    if (isForked())
      return;
    // The host comes first, since it can be wiped even if the card is lost.
    wipeTransfers();
    zero(first, count);
  }

  std::function<void()> prepare(const Schedule &original) override {
    const auto schedule =
        std::make_shared<const Schedule>(prepareMatrices(original, ring.primes, packWeights));
    const std::shared_ptr<uint32_t> tables = allocate(schedule->tables.size());
    cuda::upload(tables.get(), schedule->tables, stream.get());
    if (profiling())
      return [this, schedule, tables] {
        profile(*schedule, ring.length(), [&](const Step &step) {
          return secondsOnCard(record(*schedule, {&step, 1}, tables.get()));
        });
      };

    const auto graphs = std::make_shared<Graphs>();
    for (const Run run : straightRuns(schedule->steps))
      graphs->emplace(run.data(), record(*schedule, run, tables.get()));
    return [this, schedule, graphs, tables] { execute(schedule->steps, *graphs); };
  }

private:
  /// One for each straight run, by its first step.
  using Graphs = std::map<const Step *, Graph>;

  void execute(std::span<const Step> steps, const Graphs &graphs) const {
    Pacer pacer(stream.get());
    try {
      followCalls(steps, [&](Run run) {
        const DeviceScope scope;
        pacer.makeRoom();
        graphs.at(run.data()).start(stream.get());
      });
    } catch (const Interrupted &) {
      synchronize();
      throw;
    }
    synchronize();
  }

  uint64_t bytesOf(Row rows) const { return rows * sizeof(uint32_t) << bits; }
  uint32_t *row(Row position) const { return arena.get() + (size_t{position} << bits); }

  void synchronize() const {
    const DeviceScope scope;
    check(cudaStreamSynchronize(stream.get()));
  }

  void zero(Row first, Row count) const {
    const DeviceScope scope;
    if (count != 0)
      check(cudaMemsetAsync(row(first), 0, bytesOf(count), stream.get()));
    synchronize();
  }

  std::vector<Launch> launchesOf(const Schedule &schedule, const Step &step) const {
    const auto allowsCluster = [this](const Launch &launch) {
      return launch.blocks <= clusterBlocks && requestCluster(launch);
    };
    switch (step.kernel) {
    case Kernel::Forward:
      return transformLaunches(Direction::Forward, ring.transform, bits, step.count, allowsCluster);
    case Kernel::Inverse:
      return transformLaunches(Direction::Inverse, ring.transform, bits, step.count, allowsCluster);
    case Kernel::Dot:
      return {dotLaunch(ring.transform, bits, step.count)};
    case Kernel::Reduce:
      return {reduceLaunch(ring, sharedBytes)};
    case Kernel::Call:
    case Kernel::Return:
      return {};
    case Kernel::Combine:
    case Kernel::Convert:
      break;
    }
    uint32_t columns = 0;
    for (const MatrixJob &job : schedule.list<MatrixJob>(step.jobs, step.count))
      columns = std::max(columns, job.columns());
    return {matrixLaunch(bits, step.count, columns)};
  }

  Graph record(const Schedule &schedule, Run steps, const uint32_t *tables) const {
    const DeviceScope scope;
    Graph graph(features);
    Arguments arguments{arena.get(), twiddles.get(),     tables, twiddleWords, bits, 0,
                        0,           reduceFactors(ring)};
    for (const Step &step : steps) {
      const std::vector<Launch> launches = launchesOf(schedule, step);
      const uint32_t batch = launches.size() > 1 ? cachedWords >> bits : step.count;
      for (uint32_t first = 0; first < step.count; first += batch) {
        arguments.jobs = step.jobs + first * sizeof(TransformJob) / sizeof(uint32_t);
        for (const Launch &launch : launches)
          graph.append(launch, std::min(batch, step.count - first), arguments);
      }
    }
    graph.seal();
    return graph;
  }

  double secondsOnCard(const Graph &graph) const {
    const DeviceScope scope;
    const Event start = makeEvent();
    const Event end = makeEvent();
    graph.upload(stream.get());
    check(cudaEventRecord(start.get(), stream.get()));
    graph.start(stream.get());
    check(cudaEventRecord(end.get(), stream.get()));
    synchronize();
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start.get(), end.get()));
    return milliseconds * 1e-3;
  }

  Ring ring;
  unsigned bits;
  Features features;
  uint64_t clusterBlocks;
  uint32_t sharedBytes;
  Reservation reservation;
  Stream stream;
  uint32_t twiddleWords;
  DeviceWords twiddles;
  DeviceWords arena;
};

} // namespace

std::unique_ptr<Backend> makeBackend(const Ring &ring, Row rows, Limits limits) {
  if (ring.length() < minimumLength)
    throw Error(Error::Kind::Resource, "a ring of degree " + std::to_string(ring.degree) +
                                           " is too small for the GPU, whose rows have at least " +
                                           std::to_string(minimumLength) +
                                           " words: use the target 'cpu'");
  return std::make_unique<CudaBackend>(ring, rows, limits);
}

} // namespace ringsmith::cuda
