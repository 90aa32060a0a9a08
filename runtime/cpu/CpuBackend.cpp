#include "runtime/cpu/CpuBackend.h"

#include "runtime/cpu/Centre.h"
#include "runtime/cpu/Kernels.h"
#include "runtime/kernels/Matrices.h"
#include "runtime/kernels/Memory.h"
#include "runtime/kernels/Procedures.h"
#include "runtime/kernels/Profile.h"
#include "runtime/kernels/Sampling.h"
#include "runtime/kernels/Threads.h"
#include "runtime/math/Error.h"
#include "runtime/math/Interrupt.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>

namespace ringsmith::cpu {
namespace {

/// A step of fewer words than this ends before another thread could wake.
constexpr uint64_t parallelWords = 1 << 15;
/// Pointwise jobs are cut into ranges of no fewer words than this.
constexpr uint32_t rangeWords = 1024;
/// Even into fresh pages, this many words are copied well within `interruptPeriod`.
constexpr size_t copyWords = 1 << 24;

class CpuBackend final : public Backend {
public:
  CpuBackend(const Ring &ring, Row rows, InstructionSet instructions)
      : reservation(Target::Cpu, uint64_t{rows} * ring.length() * sizeof(uint32_t),
                    availableHostMemory()),
        primes(ring.primes), degree(ring.degree), instructions(instructions),
        threads(threadCount()), context{nullptr,
                                        static_cast<unsigned>(std::countr_zero(ring.length())),
                                        ring.transform,
                                        {},
                                        CyclotomicFactors(ring.cyclotomic, ring.degree)} {
    for (const uint32_t prime : primes)
      context.twiddles.push_back(twiddlesFor(prime, context.bits, ring.transform));
    if (rows == 0)
      return;
    // Pages are committed as they are first written.
    void *pages = mmap(nullptr, reservation.size(), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED)
      throw Error(Error::Kind::Resource, "not enough memory: the system refused " +
                                             std::to_string(reservation.size()) + " bytes");
    madvise(pages, reservation.size(), MADV_HUGEPAGE);
    context.arena = static_cast<uint32_t *>(pages);
  }

  ~CpuBackend() override {
    if (context.arena != nullptr)
      munmap(context.arena, reservation.size());
  }

  void upload(const Rows &rows, std::span<const uint32_t> words) override {
    forEachRun(rows, words, [&](uint32_t *own, auto run) { transfer(own, run); });
  }

  void download(const Rows &rows, std::span<uint32_t> words) override {
    forEachRun(rows, words,
               [&](uint32_t *own, auto run) { transfer(run.data(), {own, run.size()}); });
  }

  Centred centre(const Centring &centring) override {
    return cpu::centre(context, centring, degree);
  }

  void copy(Row first, Backend &source, Row sourceFirst, Row count) override {
    source.download(sourceFirst, {context.row(first), size_t{count} << context.bits});
  }

  uint32_t *data() override { return context.arena; }

  void wipe(Row first, Row count) override {
    if (count != 0)
      explicit_bzero(context.row(first), count * sizeof(uint32_t) << context.bits);
  }

  void sample(const Draw &draw) override {
    const size_t limbs = draw.primes.size();
    if (draw.distribution == Distribution::Uniform)
      return parallelFor(draw.count * limbs, threads, [&](size_t row) {
        const uint32_t polynomial = row / limbs, position = draw.primes[row % limbs];
        expandSeed(draw.key, draw.firstNumber + polynomial, position, primes[position],
                   rowOf(draw, polynomial, row % limbs));
      });
    parallelFor(draw.count, threads, [&](size_t polynomial) {
      const SecretVector<int32_t> samples =
          expandSmall(draw.distribution, draw.key, draw.firstNumber + polynomial, degree);
      parallelFor(limbs, threads, [&](size_t limb) {
        const Modulus modulus = Modulus::of(primes[draw.primes[limb]]);
        const Factor<> weight =
            modulus.factor<uint32_t>(std::max<uint64_t>(draw.weight, 1) % modulus.p);
        const std::span<uint32_t> row = rowOf(draw, polynomial, limb);
        for (size_t k = 0; k < row.size(); ++k)
          row[k] = addSample(row[k], samples[k], weight, modulus.p);
      });
    });
  }

  std::function<void()> prepare(const Schedule &schedule) override {
    const auto prepared = std::make_shared<const Schedule>(prepareMatrices(schedule, primes));
    if (profiling())
      return [this, prepared] {
        profile(*prepared, context.length(),
                [&](const Step &step) { return secondsOf([&] { run(*prepared, step); }); });
      };
    return [this, prepared] {
      followCalls(prepared->steps, [&](Run steps) {
        for (const Step &step : steps)
          run(*prepared, step);
      });
    };
  }

private:
  /// The words that a draw fills. Unless it adds to them, the whole row is zeroed first.
  std::span<uint32_t> rowOf(const Draw &draw, uint32_t polynomial, uint32_t limb) const {
    uint32_t *row = context.row(draw.first + polynomial * draw.stride + limb);
    if (draw.weight == 0)
      std::fill_n(row, context.length(), 0);
    return {row, degree};
  }

  /// Calls `visit(its place in the arena, its words)` for each run of adjacent rows.
  template <typename Word>
  void forEachRun(const Rows &rows, std::span<Word> words, auto visit) const {
    for (Row first = rows.first; !words.empty(); first += rows.stride) {
      const size_t size = std::min(size_t{rows.run} << context.bits, words.size());
      visit(context.row(first), words.first(size));
      words = words.subspan(size);
    }
  }

  void transfer(uint32_t *to, std::span<const uint32_t> from) const {
    for (size_t start = 0; start < from.size(); start += copyWords) {
      pollInterrupt();
      parallelCopy(to + start, from.subspan(start, std::min(copyWords, from.size() - start)),
                   threads);
    }
  }

  void run(const Schedule &schedule, const Step &step) const {
    const bool isPointwise = step.kernel == Kernel::Dot || step.kernel == Kernel::Combine ||
                             step.kernel == Kernel::Convert;
    const bool isSmall = rowsMoved(schedule, step) * context.length() < 2 * parallelWords;
    const unsigned width = isSmall ? 1 : threads;
    uint32_t parts = 1;
    while (isPointwise && width > 1 && uint64_t{parts} * step.count < uint64_t{8} * width &&
           parts * rangeWords < context.length())
      parts *= 2;

    const TaskRunner runner = runnerFor(step.kernel, context, instructions);
    parallelFor(size_t{step.count} * parts, width, [&](size_t index) {
      runner({context, schedule, step, static_cast<uint32_t>(index / parts),
              static_cast<uint32_t>(index % parts), parts});
    });
  }

  Reservation reservation;
  std::vector<uint32_t> primes;
  uint32_t degree;
  InstructionSet instructions;
  unsigned threads;
  Context context;
};

} // namespace

std::unique_ptr<Backend> makeBackend(const Ring &ring, Row rows, InstructionSet instructions) {
  return std::make_unique<CpuBackend>(ring, rows, instructions);
}

} // namespace ringsmith::cpu
