// One pool of threads for the process. A forked child starts its own when it needs one.

#pragma once

#include <cstdint>
#include <functional>
#include <span>

namespace ringsmith {

/// The processors that this process may use, or RINGSMITH_THREADS if that is less.
unsigned threadCount();

/// Calls body(0) to body(count - 1) on up to `threads` threads, and rethrows the first exception.
/// If the pool is busy, as in a nested call, the caller does all the work itself.
/// It calls `pollInterrupt` as it goes.
void parallelFor(size_t count, unsigned threads, const std::function<void(size_t)> &body);

inline void parallelFor(size_t count, const std::function<void(size_t)> &body) {
  parallelFor(count, threadCount(), body);
}

/// Copies words, on several threads if there are many. It never polls, so it may run under a lock.
void parallelCopy(uint32_t *to, std::span<const uint32_t> from, unsigned threads);

} // namespace ringsmith
