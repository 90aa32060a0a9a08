// What kernels ask of the hardware beyond plain C++. Before Hopper, some of it does nothing.

#pragma once

#include "runtime/cuda/Kernels.h"

#define RINGSMITH_DEVICE __device__ __forceinline__

namespace ringsmith::cuda {

RINGSMITH_DEVICE uint32_t *sharedWords() {
  extern __shared__ uint4 storage[];
  return reinterpret_cast<uint32_t *>(storage);
}

/// A kernel may start before the previous one ends, and read tables meanwhile. Every thread calls
/// this before it touches the arena.
RINGSMITH_DEVICE void awaitPreviousKernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

RINGSMITH_DEVICE void prefetch(const void *address) {
  asm volatile("prefetch.global.L1 [%0];" ::"l"(__cvta_generic_to_global(address)));
}

/// Starts a copy of 16 bytes from the arena to shared memory.
RINGSMITH_DEVICE void startCopy(uint32_t *to, const uint32_t *from) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(
                   static_cast<uint32_t>(__cvta_generic_to_shared(to))),
               "l"(__cvta_generic_to_global(from))
               : "memory");
}

RINGSMITH_DEVICE void awaitCopies() { asm volatile("cp.async.wait_all;" ::: "memory"); }

/// The first half of a barrier of the cluster. `Publishes` makes earlier stores visible after it.
template <bool Publishes>
RINGSMITH_DEVICE void arriveInCluster() {
#if __CUDA_ARCH__ >= 900
  if constexpr (Publishes)
    asm volatile("barrier.cluster.arrive.aligned;" ::: "memory");
  else
    asm volatile("barrier.cluster.arrive.relaxed.aligned;" ::: "memory");
#endif
}

RINGSMITH_DEVICE void awaitCluster() {
#if __CUDA_ARCH__ >= 900
  asm volatile("barrier.cluster.wait.aligned;" ::: "memory");
#endif
}

/// The same place in the shared memory of another block of the cluster.
RINGSMITH_DEVICE uint32_t *inBlock(uint32_t *shared, [[maybe_unused]] unsigned rank) {
#if __CUDA_ARCH__ >= 900
  return static_cast<uint32_t *>(__cluster_map_shared_rank(shared, rank));
#else
  return shared;
#endif
}

RINGSMITH_DEVICE uint32_t sharedAddress(const void *shared) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(shared));
}

RINGSMITH_DEVICE void expectBytes(uint32_t *mailbox, uint32_t bytes) {
#if __CUDA_ARCH__ >= 900
  asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;"
               "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
               "fence.mbarrier_init.release.cluster;" ::"r"(sharedAddress(mailbox)),
               "r"(bytes)
               : "memory");
#endif
}

RINGSMITH_DEVICE void awaitBytes(uint32_t *mailbox) {
#if __CUDA_ARCH__ >= 900
  asm volatile("{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], 0;"
               "@!done bra again; }" ::"r"(sharedAddress(mailbox))
               : "memory");
#endif
}

template <unsigned Count>
RINGSMITH_DEVICE void send(uint32_t *to, uint32_t *mailbox, unsigned rank, const uint32_t *x) {
#if __CUDA_ARCH__ >= 900
  uint32_t a, m;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(a) : "r"(sharedAddress(to)), "r"(rank));
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(m) : "r"(sharedAddress(mailbox)), "r"(rank));
  if constexpr (Count == 1)
    asm volatile(
        "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.u32 [%0], %2, [%1];" ::"r"(a),
        "r"(m), "r"(x[0])
        : "memory");
  else if constexpr (Count == 2)
    asm volatile(
        "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v2.u32 [%0], {%2, %3}, [%1];" ::
            "r"(a),
        "r"(m), "r"(x[0]), "r"(x[1])
        : "memory");
  else
    asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.u32 [%0], {%2, %3, "
                 "%4, %5}, [%1];" ::"r"(a),
                 "r"(m), "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3])
                 : "memory");
#endif
}

} // namespace ringsmith::cuda
