// One thread cannot copy as fast as the bus. So several share the copying of a transfer of some
// megabytes. A larger one is cut into shares, each of which a thread takes through a lane of its
// own.

#include "runtime/cuda/Transfers.h"

#include "runtime/kernels/Threads.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>
#include <utility>

namespace ringsmith::cuda {
namespace {

/// Some words of a transfer, from number `first` on.
struct Share {
  const Region &region;
  size_t first, words;
  /// That may help to copy it.
  unsigned threads;
  cudaStream_t stream;

  /// Starts to copy between a buffer and the card, from the share's word `start` on.
  void startCopy(size_t start, std::span<uint32_t> piece, cudaMemcpyKind way) const {
    uint32_t *buffer = piece.data();
    for (size_t at = first + start, end = at + piece.size(); at < end;) {
      const size_t count = std::min(end - at, region.run - at % region.run);
      uint32_t *place = region.words + at / region.run * region.stride + at % region.run;
      const bool isUp = way == cudaMemcpyHostToDevice;
      check(cudaMemcpyAsync(isUp ? place : buffer, isUp ? buffer : place, count * sizeof(uint32_t),
                            way, stream));
      at += count;
      buffer += count;
    }
  }

  void finishCopies() const { check(cudaStreamSynchronize(stream)); }
};

/// Two pinned buffers of one piece each: the host fills or drains one while the other is on the
/// bus. Pinning memory is slow, so the process does it once, and its transfers take turns.
class Lane {
public:
  /// By default 512 KiB, which stay in a core's cache and wake no other.
  constexpr Lane(size_t pieceWords = 1 << 17) : pieceWords(pieceWords) {}

  void upload(const Share &share, const uint32_t *from) {
    const std::unique_lock lock = lease(share);
    for (size_t start = 0; start < share.words; start += pieceWords) {
      const std::span<uint32_t> piece = pieceAt(start, share);
      parallelCopy(piece.data(), {from + start, piece.size()}, share.threads);
      if (start != 0)
        share.finishCopies();
      share.startCopy(start, piece, cudaMemcpyHostToDevice);
    }
    share.finishCopies();
  }

  void download(const Share &share, uint32_t *to) {
    const std::unique_lock lock = lease(share);
    share.startCopy(0, pieceAt(0, share), cudaMemcpyDeviceToHost);
    for (size_t start = 0; start < share.words; start += pieceWords) {
      share.finishCopies();
      if (const size_t next = start + pieceWords; next < share.words)
        share.startCopy(next, pieceAt(next, share), cudaMemcpyDeviceToHost);
      parallelCopy(to + start, pieceAt(start, share), share.threads);
    }
  }

  void wipe() {
    const std::scoped_lock lock(mutex);
    if (secretWords != 0)
      explicit_bzero(pinned, std::exchange(secretWords, 0) * sizeof(uint32_t));
  }

private:
  std::unique_lock<std::mutex> lease(const Share &share) {
    std::unique_lock lock(mutex);
    if (pinned == nullptr)
      check(cudaMallocHost(reinterpret_cast<void **>(&pinned), 2 * pieceWords * sizeof(uint32_t)));
    if (!share.region.isPublic)
      secretWords = std::clamp(share.words, secretWords, 2 * pieceWords);
    return lock;
  }

  std::span<uint32_t> pieceAt(size_t start, const Share &share) const {
    return {pinned + start % (2 * pieceWords), std::min(pieceWords, share.words - start)};
  }

  size_t pieceWords;
  std::mutex mutex;
  uint32_t *pinned = nullptr;
  /// Every share starts at `pinned`, so only this many words from there need wiping.
  size_t secretWords = 0;
};

/// Under 4 MiB, waking threads gains nothing. Up to 16 MiB, they would mostly wait for each other
/// in the driver if each had a lane.
constexpr size_t mediumWords = 1 << 20, largeWords = 1 << 22;

/// Each size has its own, so a small transfer does not wait for another thread's large one.
Lane small, medium(largeWords / 2);
/// Sixteen threads fill the bus.
std::array<Lane, 16> large;

/// Calls `move(lane, share)` for each share of a transfer.
void transfer(const Region &region, size_t words, cudaStream_t stream, auto move) {
  if (words == 0)
    return;
  if (words <= largeWords) {
    const DeviceScope scope;
    const bool isSmall = words < mediumWords;
    return move(isSmall ? small : medium,
                Share{region, 0, words, isSmall ? 1 : threadCount(), stream});
  }
  const size_t shares = std::min<size_t>(threadCount(), large.size());
  parallelFor(shares, [&](size_t index) {
    const DeviceScope scope;
    const size_t first = words * index / shares, end = words * (index + 1) / shares;
    move(large[index], Share{region, first, end - first, 1, stream});
  });
}

} // namespace

void upload(const Region &to, std::span<const uint32_t> from, cudaStream_t stream) {
  transfer(to, from.size(), stream,
           [&](Lane &lane, const Share &share) { lane.upload(share, &from[share.first]); });
}

void download(std::span<uint32_t> to, const Region &from, cudaStream_t stream) {
  transfer(from, to.size(), stream,
           [&](Lane &lane, const Share &share) { lane.download(share, &to[share.first]); });
}

void wipeTransfers() {
  small.wipe();
  medium.wipe();
  for (Lane &lane : large)
    lane.wipe();
}

} // namespace ringsmith::cuda
