// What kernels ask of the hardware beyond plain C++, on any card.

#pragma once

#include "runtime/cuda/Kernels.h"

#define RINGSMITH_DEVICE __device__ __forceinline__

#if __CUDA_ARCH__ >= 900
#define RINGSMITH_ON_HOPPER(...) asm volatile(__VA_ARGS__)
#else
#define RINGSMITH_ON_HOPPER(...)
#endif

namespace ringsmith::cuda {

/// Adjacent words that move in one access.
template <unsigned Count>
struct alignas(Count * sizeof(uint32_t)) Words {
  uint32_t at[Count];
};

using Quad = Words<4>;

template <unsigned Count = 4>
RINGSMITH_DEVICE Words<Count> load(const uint32_t *from) {
  return *reinterpret_cast<const Words<Count> *>(from);
}

/// For words that will not be read again soon. The caches drop them before any others.
template <unsigned Count = 4>
RINGSMITH_DEVICE Words<Count> loadOnce(const uint32_t *from) {
  if constexpr (Count == 4) {
    const uint4 x = __ldcs(reinterpret_cast<const uint4 *>(from));
    return {{x.x, x.y, x.z, x.w}};
  } else if constexpr (Count == 2) {
    const uint2 x = __ldcs(reinterpret_cast<const uint2 *>(from));
    return {{x.x, x.y}};
  } else {
    return {{__ldcs(from)}};
  }
}

template <unsigned Count>
RINGSMITH_DEVICE void store(uint32_t *to, Words<Count> words) {
  // nvcc may split the copy of a struct, but not that of its own vectors.
  const uint32_t *x = words.at;
  if constexpr (Count == 4)
    *reinterpret_cast<uint4 *>(to) = {x[0], x[1], x[2], x[3]};
  else if constexpr (Count == 2)
    *reinterpret_cast<uint2 *>(to) = {x[0], x[1]};
  else
    *to = x[0];
}

RINGSMITH_DEVICE uint32_t *sharedWords() {
  extern __shared__ uint4 storage[];
  return reinterpret_cast<uint32_t *>(storage);
}

RINGSMITH_DEVICE uint32_t sharedAddress(const void *shared) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(shared));
}

/// A kernel may start before the previous one ends, and read tables meanwhile. Every thread calls
/// this before it touches the arena.
RINGSMITH_DEVICE void awaitPreviousKernel() {
  RINGSMITH_ON_HOPPER("griddepcontrol.wait; griddepcontrol.launch_dependents;" :: : "memory");
}

/// True in one lane of a whole warp. Given this, nvcc issues a bulk copy without a loop over lanes.
RINGSMITH_DEVICE bool isElected() {
  uint32_t elected = 0;
  RINGSMITH_ON_HOPPER(
      "{ .reg .pred own; elect.sync _|own, ~0; selp.u32 %0, 1, 0, own; }" : "=r"(elected));
  return elected != 0;
}

/// Asks for a table in the first-level cache, a line for each thread at most.
template <typename T>
RINGSMITH_DEVICE void prefetch(const T *table, uint32_t count) {
  if (const uint32_t offset = 128 * threadIdx.x; offset < count * sizeof(T))
    asm volatile("prefetch.global.L1 [%0];" ::"l"(__cvta_generic_to_global(table) + offset));
}

/// Asks for words in the second-level cache. That one is coherent, so they may yet be written.
RINGSMITH_DEVICE void prefetchWords([[maybe_unused]] const uint32_t *words,
                                    [[maybe_unused]] uint32_t count) {
  RINGSMITH_ON_HOPPER(
      "cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(__cvta_generic_to_global(words)),
      "r"(4 * count));
}

/// Lets the second-level cache forget 32 aligned words, and not write them to memory.
RINGSMITH_DEVICE void discardWords([[maybe_unused]] const uint32_t *words) {
  RINGSMITH_ON_HOPPER(
      "discard.global.L2 [%0], 128;" ::"l"(__cvta_generic_to_global(words)) : "memory");
}

/// Starts a copy of two or four words to shared memory.
template <unsigned Count = 4>
RINGSMITH_DEVICE void startCopy(uint32_t *to, const uint32_t *from) {
  const size_t source = __cvta_generic_to_global(from);
  if constexpr (Count == 4)
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(sharedAddress(to)), "l"(source)
                 : "memory");
  else
    asm volatile("cp.async.ca.shared.global [%0], [%1], 8;" ::"r"(sharedAddress(to)), "l"(source)
                 : "memory");
}

RINGSMITH_DEVICE void awaitCopies() { asm volatile("cp.async.wait_all;" ::: "memory"); }

} // namespace ringsmith::cuda
