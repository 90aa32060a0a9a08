// Hopper's clusters: blocks of threads that reach one another's shared memory.
//
// By PTX's memory model, a store reaches a thread of another block only through a release and an
// acquire that both have the scope of the cluster. Plain ones order global memory too: a release
// waits for all stores, and an acquire empties the first-level cache. So where it can, this file
// pairs a relaxed operation with a fence for shared memory alone.

#pragma once

#include "runtime/cuda/Primitives.cuh"

// Those fences, and relaxed operations on an mbarrier, came with CUDA 12.8.
#if __CUDACC_VER_MAJOR__ > 12 || __CUDACC_VER_MINOR__ >= 8
#define RINGSMITH_ARRIVAL ".relaxed"
#define RINGSMITH_WAIT ".relaxed"
#define RINGSMITH_RELEASE_FENCE "fence.release.sync_restrict::shared::cta.cluster;"
#define RINGSMITH_ACQUIRE_FENCE "fence.acquire.sync_restrict::shared::cluster.cluster;"
#else
#define RINGSMITH_ARRIVAL ".release"
#define RINGSMITH_WAIT ".acquire"
#define RINGSMITH_RELEASE_FENCE "fence.acq_rel.cluster;"
#define RINGSMITH_ACQUIRE_FENCE ""
#endif

namespace ringsmith::cuda::cluster {

#if __CUDA_ARCH__ >= 900
inline constexpr bool exists = true;
#else
inline constexpr bool exists = false;
#endif

/// The two halves of a barrier, which by itself publishes no store.
RINGSMITH_DEVICE void arrive() {
  RINGSMITH_ON_HOPPER("barrier.cluster.arrive.relaxed.aligned;" :: : "memory");
}

RINGSMITH_DEVICE void wait() { RINGSMITH_ON_HOPPER("barrier.cluster.wait.aligned;" :: : "memory"); }

/// Makes this thread's stores to shared memory visible after the next barrier.
RINGSMITH_DEVICE void publish() { RINGSMITH_ON_HOPPER(RINGSMITH_RELEASE_FENCE :: : "memory"); }

/// The same place in the shared memory of the block `rank`.
RINGSMITH_DEVICE uint32_t addressIn([[maybe_unused]] unsigned rank, const uint32_t *shared) {
  uint32_t address = sharedAddress(shared);
  RINGSMITH_ON_HOPPER("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
  return address;
}

template <unsigned Count>
RINGSMITH_DEVICE Words<Count> fetch(unsigned rank, const uint32_t *from) {
  [[maybe_unused]] const uint32_t address = addressIn(rank, from);
  Words<Count> x{};
  if constexpr (Count == 1)
    RINGSMITH_ON_HOPPER("ld.shared::cluster.u32 %0, [%1];" : "=r"(x.at[0]) : "r"(address));
  else if constexpr (Count == 2)
    RINGSMITH_ON_HOPPER("ld.shared::cluster.v2.u32 {%0, %1}, [%2];" : "=r"(x.at[0]),
                        "=r"(x.at[1]) : "r"(address));
  else
    RINGSMITH_ON_HOPPER("ld.shared::cluster.v4.u32 {%0, %1, %2, %3}, [%4];" : "=r"(x.at[0]),
                        "=r"(x.at[1]), "=r"(x.at[2]), "=r"(x.at[3]) : "r"(address));
  return x;
}

/// Two words of shared memory that count the bytes sent to a block. It serves again once all have
/// come.
struct Mailbox {
  uint32_t *words;

  /// One thread opens it, before a barrier that all senders pass.
  RINGSMITH_DEVICE void open([[maybe_unused]] uint32_t expecting = 1) const {
    RINGSMITH_ON_HOPPER("mbarrier.init.shared::cta.b64 [%0], %1;"
                        "fence.mbarrier_init.release.cluster;" ::"r"(sharedAddress(words)),
                        "r"(expecting) : "memory");
  }

  /// Each of the `expecting` threads says how much is due, before or after it comes.
  RINGSMITH_DEVICE void expect([[maybe_unused]] uint32_t bytes) const {
    RINGSMITH_ON_HOPPER("mbarrier.arrive.expect_tx" RINGSMITH_ARRIVAL
                        ".cluster.shared::cta.b64 _, [%0], %1;" ::"r"(sharedAddress(words)),
                        "r"(bytes) : "memory");
  }

  /// Returns when this thread may read all that was sent. A send releases its words as it counts.
  /// `earlier` is how often the mailbox has served before.
  RINGSMITH_DEVICE void awaitAll([[maybe_unused]] uint32_t earlier = 0) const {
    RINGSMITH_ON_HOPPER("{ .reg .pred done;"
                        "again: mbarrier.try_wait.parity" RINGSMITH_WAIT
                        ".cluster.shared::cta.b64 done, [%0], %1;"
                        "@!done bra again; }" RINGSMITH_ACQUIRE_FENCE ::"r"(sharedAddress(words)),
                        "r"(earlier % 2) : "memory");
  }

  /// Has the copy engine bring words from memory, which count as sent. They are read once, so the
  /// second-level cache drops them before any others.
  RINGSMITH_DEVICE void order([[maybe_unused]] uint32_t *to, [[maybe_unused]] const uint32_t *from,
                              [[maybe_unused]] uint32_t count) const {
    RINGSMITH_ON_HOPPER(
        "{ .reg .b64 policy; createpolicy.fractional.L2::evict_first.b64 policy;"
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint"
        " [%0], [%1], %2, [%3], policy; }" ::"r"(sharedAddress(to)),
        "l"(__cvta_generic_to_global(from)), "r"(4 * count), "r"(sharedAddress(words)) : "memory");
  }

  template <unsigned Count>
  RINGSMITH_DEVICE void send(unsigned rank, uint32_t *to, [[maybe_unused]] Words<Count> x) const {
    [[maybe_unused]] const uint32_t address = addressIn(rank, to);
    [[maybe_unused]] const uint32_t box = addressIn(rank, words);
#define RINGSMITH_SEND "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes"
    if constexpr (Count == 1)
      RINGSMITH_ON_HOPPER(RINGSMITH_SEND ".u32 [%0], %2, [%1];" ::"r"(address), "r"(box),
                          "r"(x.at[0]));
    else if constexpr (Count == 2)
      RINGSMITH_ON_HOPPER(RINGSMITH_SEND ".v2.u32 [%0], {%2, %3}, [%1];" ::"r"(address), "r"(box),
                          "r"(x.at[0]), "r"(x.at[1]));
    else
      RINGSMITH_ON_HOPPER(RINGSMITH_SEND ".v4.u32 [%0], {%2, %3, %4, %5}, [%1];" ::"r"(address),
                          "r"(box), "r"(x.at[0]), "r"(x.at[1]), "r"(x.at[2]), "r"(x.at[3]));
#undef RINGSMITH_SEND
  }
};

} // namespace ringsmith::cuda::cluster
