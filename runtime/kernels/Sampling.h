// The host's randomness, all from ChaCha20. Each secret sample has a fresh 256-bit key from the
// operating system, so there is no state to share with public values or to repeat after a fork.

#pragma once

#include "runtime/kernels/Draw.h"

namespace ringsmith {

Seed freshSeed();

/// A fresh key, which is wiped when it ends.
struct SecretSeed {
  ~SecretSeed() { explicit_bzero(key.data(), key.size()); }

  Seed key = freshSeed();
};

SecretVector<uint64_t> sampleWords(size_t count);

SecretVector<int64_t> sampleTernary(size_t count);

/// Uniform among those with exactly `weight` entries of 1 or -1, and the others 0.
SecretVector<int64_t> sampleSparse(size_t count, size_t weight);

/// The small integers of a `Draw`'s polynomial number `polynomial`.
SecretVector<int32_t> expandSmall(Distribution distribution, const Seed &key, uint32_t polynomial,
                                  size_t count);

/// Of deviation 1.
SecretVector<double> sampleGaussian(size_t count);

/// Public, uniform residues: those of row `position` of the seed's polynomial number `polynomial`.
void expandSeed(const Seed &seed, uint32_t polynomial, uint32_t position, uint32_t prime,
                std::span<uint32_t> residues);

} // namespace ringsmith
