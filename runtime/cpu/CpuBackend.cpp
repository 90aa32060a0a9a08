#include "runtime/cpu/CpuBackend.h"

#include "runtime/cpu/Kernels.h"
#include "runtime/kernels/Matrices.h"
#include "runtime/kernels/Memory.h"
#include "runtime/kernels/Procedures.h"
#include "runtime/kernels/Profile.h"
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
        primes(ring.primes), instructions(instructions), threads(threadCount()),
        context{nullptr,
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

  void upload(Row first, std::span<const uint32_t> words) override {
    transfer(context.row(first), words);
  }

  void download(Row first, std::span<uint32_t> words) override {
    transfer(words.data(), {context.row(first), words.size()});
  }

  void copy(Row first, Backend &source, Row sourceFirst, Row count) override {
    source.download(sourceFirst, {context.row(first), size_t{count} << context.bits});
  }

  uint32_t *data() override { return context.arena; }

  void wipe(Row first, Row count) override {
    if (count != 0)
      explicit_bzero(context.row(first), count * sizeof(uint32_t) << context.bits);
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
  InstructionSet instructions;
  unsigned threads;
  Context context;
};

} // namespace

std::unique_ptr<Backend> makeBackend(const Ring &ring, Row rows, InstructionSet instructions) {
  return std::make_unique<CpuBackend>(ring, rows, instructions);
}

} // namespace ringsmith::cpu
