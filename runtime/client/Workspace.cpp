#include "runtime/client/Workspace.h"

#include "runtime/kernels/Memory.h"
#include "runtime/kernels/Threads.h"
#include "runtime/math/Error.h"
#include "runtime/math/Interrupt.h"

#include <algorithm>
#include <cassert>

namespace ringsmith {
namespace {

/// Enough items to occupy every thread, or to hide the launches on a GPU.
uint32_t tileSize(Target target, const Ring &ring, const Workspace::Demand &demand) {
  const uint64_t itemBytes = uint64_t{std::max(demand.perItem, 1U)} * demand.primes.size() *
                             ring.length() * sizeof(uint32_t);
  const uint64_t limit = std::min(uint64_t{1} << 29, memoryAllowance(target) / 4);
  const uint64_t forThreads = threadCount() * std::max(itemBytes, uint64_t{1} << 22);
  const uint64_t items = (target == Target::Cuda ? limit : std::min(limit, forThreads)) / itemBytes;
  return std::clamp<int64_t>(std::min(static_cast<int64_t>(items), demand.items), 1, 1 << 12);
}

} // namespace

Workspace::Demand Workspace::Demand::forPorts(const std::vector<const Port *> &ports,
                                              uint32_t fixed, uint32_t perItem) {
  Demand demand{ports.empty() ? Window{0, 1} : ports.front()->level.primes, fixed, perItem};
  for (const Port *port : ports) {
    demand.primes = demand.primes.hull(port->level.primes);
    demand.items = std::max(demand.items, port->ciphertexts());
  }
  return demand;
}

Workspace::Workspace(const Workshop &workshop, const Demand &demand)
    : workshop(workshop), tile(tileSize(workshop.target(), workshop.ring, demand)),
      rows((demand.fixed + tile * demand.perItem) * demand.primes.size()),
      bench(workshop.borrow(demand.primes.end, rows)), algebra(*bench->backend, workshop.ring) {}

Workspace::~Workspace() {
  try {
    if (publicRows == 0)
      bench->publicKey.reset();
    bench->backend->wipe(publicRows, rows - publicRows);
    workshop.giveBack(std::move(bench));
  } catch (const Error &) { // NOLINT(bugprone-empty-catch): a lost GPU has been reported already.
  }
}

Batch Workspace::loadPublicKey(const Document &key, Window primes) {
  Batch batch = allocate(key.header.parameters.parts(), primes.positions());
  if (bench->publicKey.lock() != key.chunks.front() || bench->keyPrimes != primes) {
    algebra.load(batch, key.header, key.block(0));
    algebra.flush();
    bench->publicKey = key.chunks.front();
    bench->keyPrimes = primes;
  }
  publicRows = used;
  return batch;
}

Batch Workspace::allocate(uint32_t count, Positions primes) {
  Batch batch(used, count, std::move(primes));
  used += count * batch.limbs();
  assert(used <= rows && "the demand was too low");
  return batch;
}

void Workspace::forEachTile(int64_t items, const std::function<void(uint32_t, uint32_t)> &body) {
  const Row mark = used;
  for (int64_t first = 0; first < items; first += tile) {
    pollInterrupt();
    body(first, std::min<int64_t>(tile, items - first));
    used = mark;
  }
}

} // namespace ringsmith
