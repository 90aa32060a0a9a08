// Where a client's operations get their back ends.

#pragma once

#include "runtime/format/Document.h"
#include "runtime/kernels/Backend.h"

#include <atomic>

namespace ringsmith {

/// Making a back end takes longer than to encrypt a ciphertext, so the latest is kept, wiped, if it
/// is small. Any number of threads may share this.
class Workshop {
public:
  struct Bench {
    Target target;
    /// It has the ring's primes up to this one.
    uint32_t primes;
    Row rows;
    std::unique_ptr<Backend> backend;
    /// The public key that its first rows still hold, and with which primes.
    std::weak_ptr<const Chunk> publicKey = {};
    Window keyPrimes = {};
  };

  /// Without a target: the GPU, where this process has one and the ring is large enough.
  Workshop(const Ring &ring, std::optional<Target> target) : ring(ring), wantedTarget(target) {}
  ~Workshop() { delete idle.load(); }

  Target target() const;

  /// One that has at least so many primes and rows.
  std::unique_ptr<Bench> borrow(uint32_t primes, Row rows) const;
  void giveBack(std::unique_ptr<Bench> bench) const;

  const Ring ring;

private:
  std::optional<Target> wantedTarget;
  /// Not under a lock, which a fork could leave held.
  mutable std::atomic<Bench *> idle = nullptr;
};

} // namespace ringsmith
