#include "runtime/cuda/Transfers.h"

#include "runtime/cpu/Threads.h"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <utility>

namespace ringsmith::cuda {
namespace {

constexpr size_t pieceWords = 1 << 21;
/// Below this, the driver's own staging is as quick.
constexpr size_t stagedWords = 1 << 20;

/// Pinning memory is slow, so the process does it once. Its transfers share one bus anyway.
struct Staging {
  std::mutex mutex;
  uint32_t *pinned = nullptr;
  bool isDirty = false;

  /// Holds the buffers for one transfer.
  std::unique_lock<std::mutex> lease() {
    std::unique_lock lock(mutex);
    if (pinned == nullptr)
      check(cudaMallocHost(reinterpret_cast<void **>(&pinned), 2 * pieceWords * sizeof(uint32_t)));
    isDirty = true;
    return lock;
  }

  uint32_t *bufferFor(size_t start) const { return pinned + start % (2 * pieceWords); }
} staging;

void startCopy(uint32_t *to, const uint32_t *from, size_t words, cudaStream_t stream) {
  if (words != 0)
    check(cudaMemcpyAsync(to, from, words * sizeof(uint32_t), cudaMemcpyDefault, stream));
}

void finishCopies(cudaStream_t stream) { check(cudaStreamSynchronize(stream)); }

} // namespace

void upload(uint32_t *to, std::span<const uint32_t> from, cudaStream_t stream) {
  if (from.size() < stagedWords) {
    startCopy(to, from.data(), from.size(), stream);
    return finishCopies(stream);
  }
  const unsigned threads = cpu::threadCount();
  const std::unique_lock lease = staging.lease();
  for (size_t start = 0; start < from.size(); start += pieceWords) {
    const size_t words = std::min(pieceWords, from.size() - start);
    cpu::parallelCopy(staging.bufferFor(start), from.subspan(start, words), threads);
    finishCopies(stream);
    startCopy(to + start, staging.bufferFor(start), words, stream);
  }
  finishCopies(stream);
}

void download(std::span<uint32_t> to, const uint32_t *from, cudaStream_t stream) {
  if (to.size() < stagedWords) {
    startCopy(to.data(), from, to.size(), stream);
    return finishCopies(stream);
  }
  const unsigned threads = cpu::threadCount();
  const std::unique_lock lease = staging.lease();
  const auto wordsAt = [&](size_t start) { return std::min(pieceWords, to.size() - start); };
  startCopy(staging.bufferFor(0), from, wordsAt(0), stream);
  for (size_t start = 0; start < to.size(); start += pieceWords) {
    finishCopies(stream);
    if (const size_t next = start + pieceWords; next < to.size())
      startCopy(staging.bufferFor(next), from + next, wordsAt(next), stream);
    cpu::parallelCopy(&to[start], {staging.bufferFor(start), wordsAt(start)}, threads);
  }
}

void wipeTransfers() {
  const std::scoped_lock lock(staging.mutex);
  if (std::exchange(staging.isDirty, false))
    explicit_bzero(staging.pinned, 2 * pieceWords * sizeof(uint32_t));
}

} // namespace ringsmith::cuda
