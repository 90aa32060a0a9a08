#include "runtime/client/Workshop.h"

#include "runtime/backend/MakeBackend.h"
#include "runtime/kernels/Memory.h"

namespace ringsmith {

Target Workshop::target() const {
  if (wantedTarget)
    return *wantedTarget;
  return ring.degree >= (1U << 10) && cudaAvailable() ? Target::Cuda : Target::Cpu;
}

std::unique_ptr<Workshop::Bench> Workshop::borrow(uint32_t primes, Row rows) const {
  const Target own = target();
  if (std::unique_ptr<Bench> bench(idle.exchange(nullptr)); bench && bench->target == own) {
    if (bench->primes >= primes && bench->rows >= rows)
      return bench;
    // Encryptions and decryptions take turns, and the next bench should serve both.
    primes = std::max(primes, bench->primes);
    rows = std::max(rows, bench->rows);
  }
  Ring first = ring;
  first.primes.resize(primes);
  return std::make_unique<Bench>(Bench{own, primes, rows, makeBackend(own, first, rows)});
}

void Workshop::giveBack(std::unique_ptr<Bench> bench) const {
  // The work that needs a larger one takes far longer than to make it. And no later arena should
  // be refused for a bench, so it takes a small share of any limit.
  const uint64_t mostBytes = std::min(uint64_t{1} << 27, memoryAllowance(bench->target) / 64);
  if (uint64_t{bench->rows} * ring.length() * sizeof(uint32_t) <= mostBytes)
    delete idle.exchange(bench.release());
}

} // namespace ringsmith
