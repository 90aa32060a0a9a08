#include "runtime/cuda/Transfers.h"

#include "runtime/kernels/Threads.h"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <utility>

namespace ringsmith::cuda {
namespace {

void startCopy(uint32_t *to, const uint32_t *from, size_t words, cudaStream_t stream) {
  if (words != 0)
    check(cudaMemcpyAsync(to, from, words * sizeof(uint32_t), cudaMemcpyDefault, stream));
}

void finishCopies(cudaStream_t stream) { check(cudaStreamSynchronize(stream)); }

/// Two pinned buffers of one piece each: the host fills or drains one while the other is on the
/// bus. Pinning memory is slow, so the process does it once, and its transfers take turns.
class Staging {
public:
  explicit constexpr Staging(size_t pieceWords) : pieceWords(pieceWords) {}

  void upload(uint32_t *to, std::span<const uint32_t> from, cudaStream_t stream) {
    const unsigned threads = threadCount();
    const std::unique_lock lock = lease(from.size());
    for (size_t start = 0; start < from.size(); start += pieceWords) {
      const size_t words = std::min(pieceWords, from.size() - start);
      parallelCopy(bufferFor(start), from.subspan(start, words), threads);
      if (start != 0)
        finishCopies(stream);
      startCopy(to + start, bufferFor(start), words, stream);
    }
    finishCopies(stream);
  }

  void download(std::span<uint32_t> to, const uint32_t *from, cudaStream_t stream) {
    const unsigned threads = threadCount();
    const std::unique_lock lock = lease(to.size());
    const auto wordsAt = [&](size_t start) { return std::min(pieceWords, to.size() - start); };
    startCopy(bufferFor(0), from, wordsAt(0), stream);
    finishCopies(stream);
    for (size_t start = 0; start < to.size(); start += pieceWords) {
      const size_t next = start + pieceWords;
      if (next < to.size())
        startCopy(bufferFor(next), from + next, wordsAt(next), stream);
      parallelCopy(&to[start], {bufferFor(start), wordsAt(start)}, threads);
      if (next < to.size())
        finishCopies(stream);
    }
  }

  void wipe() {
    const std::scoped_lock lock(mutex);
    if (dirtyWords != 0)
      explicit_bzero(pinned, std::exchange(dirtyWords, 0) * sizeof(uint32_t));
  }

private:
  /// Holds the buffers for one transfer of `words`.
  std::unique_lock<std::mutex> lease(size_t words) {
    std::unique_lock lock(mutex);
    if (pinned == nullptr)
      check(cudaMallocHost(reinterpret_cast<void **>(&pinned), 2 * pieceWords * sizeof(uint32_t)));
    dirtyWords = std::clamp(words, dirtyWords, 2 * pieceWords);
    return lock;
  }

  uint32_t *bufferFor(size_t start) const { return pinned + start % (2 * pieceWords); }

  size_t pieceWords;
  std::mutex mutex;
  uint32_t *pinned = nullptr;
  /// Every transfer starts at `pinned`, so only this many words from there need wiping.
  size_t dirtyWords = 0;
};

/// A piece of 8 MiB gives sixteen threads a share of `parallelCopy` each.
Staging large(1 << 21);
/// A piece of 512 KiB is one such share, which wakes no thread and stays in cache. With buffers of
/// its own, a small transfer does not wait for another thread's large one.
Staging small(1 << 17);

/// Under 4 MiB, waking threads gains nothing.
Staging &stagingFor(size_t words) { return words < 1 << 20 ? small : large; }

} // namespace

void upload(uint32_t *to, std::span<const uint32_t> from, cudaStream_t stream) {
  const DeviceScope scope;
  stagingFor(from.size()).upload(to, from, stream);
}

void download(std::span<uint32_t> to, const uint32_t *from, cudaStream_t stream) {
  const DeviceScope scope;
  stagingFor(to.size()).download(to, from, stream);
}

void wipeTransfers() {
  small.wipe();
  large.wipe();
}

} // namespace ringsmith::cuda
