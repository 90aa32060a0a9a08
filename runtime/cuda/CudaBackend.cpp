#include "runtime/cuda/CudaBackend.h"

#include "runtime/cuda/Fusion.h"
#include "runtime/cuda/Graph.h"
#include "runtime/cuda/Pacer.h"
#include "runtime/cuda/SharedTerms.h"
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
/// Sums with fewer words than this would not fill the card if they were paired.
constexpr uint32_t leastPairedWords = 1 << 20;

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
        arena(allocate(size_t{rows} << bits)), runBits(rows), isTemporary(rows) {
    std::vector<uint32_t> tables;
    for (const uint32_t prime : ring.primes) {
      const uint32_t *words = twiddlesFor(prime, bits, ring.transform).words;
      tables.insert(tables.end(), words, words + twiddleWords);
    }
    cuda::upload({twiddles.get()}, tables, stream.get());
    zero(row(0), size_t{rows} << bits);
    synchronize();
  }

  void upload(const Rows &rows, std::span<const uint32_t> words) override {
    startUpload(regionOf(rows), words, stream.get());
  }

  void download(const Rows &rows, std::span<uint32_t> words) override {
    cuda::download(words, regionOf(rows), stream.get());
  }

  Centred centre(const Centring &centring) override {
    Schedule tables;
    const Offset places = storePlaces(centring, tables);
    const Offset peaks = tables.store(std::vector<uint64_t>(centring.count));
    const size_t values = tables.tables.size();
    uint32_t *words = toScratch(tables.tables, size_t{2} * centring.count * ring.degree);
    const auto wide = [&](size_t at) { return reinterpret_cast<uint64_t *>(words + at); };
    const DeviceScope scope;
    startCentring(argumentsWith(words),
                  {centring.first, static_cast<uint32_t>(centring.primes.size()), places,
                   centring.modulus, wide(values), wide(peaks)},
                  centring.count, ring.degree, stream.get());

    Centred result(centring, ring.degree);
    const auto fetch = [&](auto &list, size_t at) {
      cuda::download({reinterpret_cast<uint32_t *>(list.data()), 2 * list.size()}, {words + at},
                     stream.get());
    };
    fetch(result.reals, values);
    fetch(result.residues, values);
    fetch(result.peaks, peaks);
    return result;
  }

  void copy(Row first, Backend &source, Row sourceFirst, Row count) override {
    const auto &other = static_cast<const CudaBackend &>(source);
    other.synchronize();
    const DeviceScope scope;
    check(cudaMemcpyAsync(row(first), other.row(sourceFirst), bytesOf(count),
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
    zero(row(first), size_t{count} << bits);
    zero(scratch.get(), scratchWords);
    synchronize();
  }

  void declareRuns(Row first, Row count, unsigned bits) override {
    std::fill_n(runBits.begin() + first, count, bits);
  }

  void declareTemporary(Row first, Row count) override {
    std::fill_n(isTemporary.begin() + first, count, true);
  }

  void sample(const Draw &draw) override {
    constexpr size_t keyWords = sizeof(Seed) / sizeof(uint32_t);
    SecretVector<uint32_t> words(keyWords + draw.primes.size());
    std::memcpy(words.data(), draw.key.data(), sizeof(Seed));
    std::ranges::copy(draw.primes, words.begin() + keyWords);
    const uint32_t *key = toScratch(words);
    const DeviceScope scope;
    if (draw.count != 0)
      startDraw(argumentsWith(nullptr),
                {draw.distribution, key, key + keyWords, static_cast<uint32_t>(draw.primes.size()),
                 draw.first, draw.stride, draw.firstNumber, ring.degree, draw.weight},
                draw.count, stream.get());
  }

  void runOnce(const Schedule &original) override {
    if (profiling())
      return prepare(original)();
    const Schedule schedule = forKernels(original);
    const uint32_t *tables = toScratch(schedule.tables);
    const DeviceScope scope;
    forEachLaunch(schedule, {}, schedule.steps, tables,
                  [&](const Launch &launch, uint32_t jobs, const Arguments &arguments) {
                    start(launch, jobs, arguments, stream.get());
                  });
  }

  std::function<void()> prepare(const Schedule &original) override {
    Schedule schedule = forKernels(original);
    const FusedSums fused = fuse(schedule);
    const std::shared_ptr<uint32_t> tables = allocate(schedule.tables.size());
    cuda::upload({tables.get()}, schedule.tables, stream.get());
    // A profile counts the jobs as they were given.
    if (profiling())
      return [this, counted = prepareMatrices(original, ring.primes), schedule, fused, tables] {
        profile(counted, ring.length(), [&](const Step &step) {
          const Run own(&schedule.steps[&step - counted.steps.data()], 1);
          return secondsOnCard(record(schedule, fused, own, tables.get()));
        });
      };

    const auto graphs = std::make_shared<Graphs>();
    for (const Run run : straightRuns(schedule.steps))
      graphs->emplace(run.data() - schedule.steps.data(),
                      record(schedule, fused, run, tables.get()));
    return [this, steps = schedule.steps, graphs, tables] { execute(steps, *graphs); };
  }

private:
  /// One for each straight run, by the number of its first step.
  using Graphs = std::map<size_t, Graph>;

  Schedule forKernels(const Schedule &original) const {
    Schedule schedule = prepareMatrices(original, ring.primes, packWeights);
    shareTerms(schedule, ring.primes, runBits, leastPairedWords >> bits);
    return schedule;
  }

  bool allowsCluster(const Launch &launch) const {
    return launch.blocks <= clusterBlocks && requestCluster(launch);
  }

  FusedSums fuse(Schedule &schedule) const {
    const std::optional<Launch> launch = fusedLaunch(ring.transform, bits);
    if (!launch || !allowsCluster(*launch))
      return {};
    return fuseTransforms(schedule, ring.primes, bits, isTemporary,
                          leastFusedBlocks / launch->blocks);
  }

  void execute(std::span<const Step> steps, const Graphs &graphs) const {
    Pacer pacer(stream.get());
    try {
      followCalls(steps, [&](Run run) {
        const DeviceScope scope;
        pacer.makeRoom();
        graphs.at(run.data() - steps.data()).start(stream.get());
      });
    } catch (const Interrupted &) {
      synchronize();
      throw;
    }
    synchronize();
  }

  uint64_t bytesOf(Row rows) const { return rows * sizeof(uint32_t) << bits; }
  uint32_t *row(Row position) const { return arena.get() + (size_t{position} << bits); }

  Region regionOf(const Rows &rows) const {
    return {row(rows.first), size_t{rows.run} << bits, size_t{rows.stride} << bits, rows.isPublic};
  }

  void synchronize() const {
    const DeviceScope scope;
    check(cudaStreamSynchronize(stream.get()));
  }

  void zero(uint32_t *words, size_t count) const {
    const DeviceScope scope;
    if (count != 0)
      check(cudaMemsetAsync(words, 0, count * sizeof(uint32_t), stream.get()));
  }

  /// Puts words on the card, with room for `more` after them, until the next call.
  uint32_t *toScratch(std::span<const uint32_t> words, size_t more = 0) {
    if (words.size() + more > scratchWords) {
      zero(scratch.get(), scratchWords);
      synchronize();
      scratch = allocate(std::bit_ceil(words.size()) + more);
      scratchWords = std::bit_ceil(words.size()) + more;
    }
    startUpload({scratch.get()}, words, stream.get());
    return scratch.get();
  }

  Arguments argumentsWith(const uint32_t *tables) const {
    return {arena.get(), twiddles.get(), tables, twiddleWords, bits, 0, 0, 0, reduceFactors(ring)};
  }

  std::vector<Launch> launchesOf(const Schedule &schedule, const Step &step) const {
    const ClusterFilter allows = std::bind_front(&CudaBackend::allowsCluster, this);
    switch (step.kernel) {
    case Kernel::Forward:
      return transformLaunches(Direction::Forward, ring.transform, bits, step.count, allows);
    case Kernel::Inverse:
      return transformLaunches(Direction::Inverse, ring.transform, bits, step.count, allows);
    case Kernel::Dot:
      return {dotLaunch(ring.transform, bits, sumsOf(schedule, step))};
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
    return {matrixLaunch(bits, columns)};
  }

  /// Calls `visit(launch, jobs, arguments)` for each kernel that the steps take, in order.
  template <typename Visit>
  void forEachLaunch(const Schedule &schedule, const FusedSums &fused, Run steps,
                     const uint32_t *tables, Visit visit) const {
    Arguments arguments = argumentsWith(tables);
    for (const Step &step : steps) {
      if (const auto sums = fused.find(&step - schedule.steps.data()); sums != fused.end()) {
        arguments.jobs = sums->second.jobs;
        visit(*fusedLaunch(ring.transform, bits), sums->second.count, arguments);
      }
      const std::vector<Launch> launches = launchesOf(schedule, step);
      const uint32_t batch = launches.size() > 1 ? cachedWords >> bits : step.count;
      for (uint32_t first = 0; first < step.count; first += batch) {
        arguments.jobs = step.jobs + first * sizeof(TransformJob) / sizeof(uint32_t);
        for (const Launch &launch : launches) {
          arguments.sliceBits = launch.sliceBits;
          arguments.bandBits = launch.bandBits;
          visit(launch, std::min(batch, step.count - first), arguments);
        }
      }
    }
  }

  Graph record(const Schedule &schedule, const FusedSums &fused, Run steps,
               const uint32_t *tables) const {
    const DeviceScope scope;
    Graph graph(features);
    forEachLaunch(schedule, fused, steps, tables, std::bind_front(&Graph::append, &graph));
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
  /// For each row, as `declareRuns` has it.
  std::vector<uint8_t> runBits;
  /// And as `declareTemporary` has it.
  std::vector<bool> isTemporary;
  /// Holds the tables of a schedule that runs once, the key of a draw, or a centring.
  DeviceWords scratch;
  size_t scratchWords = 0;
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
