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
};

/// Pinned memory, which the bus may still be using.
class Buffer {
public:
  /// Waits for the bus, and gives `count` of its `capacity` words to a share.
  std::span<uint32_t> lease(const Share &share, size_t count, size_t capacity) {
    if (copied == nullptr) {
      check(cudaMallocHost(reinterpret_cast<void **>(&pinned), capacity * sizeof(uint32_t)));
      copied = makeEvent().release();
    }
    await();
    if (!share.region.isPublic)
      secretWords = std::max(secretWords, count);
    return piece = {pinned, count};
  }

  /// Of the latest lease.
  void startCopy(const Share &share, size_t start, cudaMemcpyKind way) const {
    share.startCopy(start, piece, way);
    check(cudaEventRecord(copied, share.stream));
  }

  std::span<uint32_t> await() const {
    check(cudaEventSynchronize(copied));
    return piece;
  }

  /// This works even if the card is lost.
  void wipe() {
    if (secretWords == 0)
      return;
    const DeviceScope scope;
    cudaEventSynchronize(copied);
    explicit_bzero(pinned, std::exchange(secretWords, 0) * sizeof(uint32_t));
  }

private:
  /// These two last as long as the process.
  uint32_t *pinned = nullptr;
  cudaEvent_t copied = nullptr;
  std::span<uint32_t> piece;
  /// Only so many of the first words need wiping.
  size_t secretWords = 0;
};

/// Two buffers of one piece each: the host fills or drains one while the other is on the bus.
/// Pinning memory is slow, so the process does it once, and its transfers take turns.
class Lane {
public:
  /// By default 512 KiB, which stay in a core's cache and wake no other.
  constexpr Lane(size_t pieceWords = 1 << 17) : pieceWords(pieceWords) {}

  void upload(const Share &share, const uint32_t *from) {
    const std::scoped_lock lock(mutex);
    for (size_t start = 0; start < share.words; start += pieceWords) {
      const std::span<uint32_t> piece = leaseNext(share, start);
      parallelCopy(piece.data(), {from + start, piece.size()}, share.threads);
      buffers[latest].startCopy(share, start, cudaMemcpyHostToDevice);
    }
  }

  void download(const Share &share, uint32_t *to) {
    const std::scoped_lock lock(mutex);
    const auto request = [&](size_t start) {
      leaseNext(share, start);
      buffers[latest].startCopy(share, start, cudaMemcpyDeviceToHost);
    };
    request(0);
    for (size_t start = 0; start < share.words; start += pieceWords) {
      const Buffer &due = buffers[latest];
      if (start + pieceWords < share.words)
        request(start + pieceWords);
      parallelCopy(to + start, due.await(), share.threads);
    }
  }

  void wipe() {
    const std::scoped_lock lock(mutex);
    std::ranges::for_each(buffers, &Buffer::wipe);
  }

private:
  std::span<uint32_t> leaseNext(const Share &share, size_t start) {
    latest = 1 - latest;
    return buffers[latest].lease(share, std::min(pieceWords, share.words - start), pieceWords);
  }

  size_t pieceWords;
  std::mutex mutex;
  std::array<Buffer, 2> buffers;
  size_t latest = 0;
};

/// Under 4 MiB, waking threads gains nothing. Up to 16 MiB, they would mostly wait for each other
/// in the driver if each had a lane.
constexpr size_t mediumWords = 1 << 20, largeWords = 1 << 22;
/// Measured: after sixteen threads have read a buffer, the bus may take ten times as long to fill
/// it again. Four copy nearly as fast.
constexpr unsigned mediumThreads = 4;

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
    return move(
        isSmall ? small : medium,
        Share{region, 0, words, isSmall ? 1 : std::min(threadCount(), mediumThreads), stream});
  }
  const size_t shares = std::min<size_t>(threadCount(), large.size());
  parallelFor(shares, [&](size_t index) {
    const DeviceScope scope;
    const size_t first = words * index / shares, end = words * (index + 1) / shares;
    move(large[index], Share{region, first, end - first, 1, stream});
  });
}

} // namespace

void startUpload(const Region &to, std::span<const uint32_t> from, cudaStream_t stream) {
  transfer(to, from.size(), stream,
           [&](Lane &lane, const Share &share) { lane.upload(share, &from[share.first]); });
}

void upload(const Region &to, std::span<const uint32_t> from, cudaStream_t stream) {
  startUpload(to, from, stream);
  const DeviceScope scope;
  check(cudaStreamSynchronize(stream));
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
