// Random polynomials, as a back end makes them from ChaCha20. Both targets give the same bits for
// the same key.

#pragma once

#include "runtime/kernels/Ring.h"
#include "runtime/kernels/Schedule.h"
#include "runtime/math/Modular.h"
#include "runtime/math/Secret.h"
#include "runtime/math/Security.h"

namespace ringsmith {

enum class Distribution : uint8_t {
  /// Residues. The nonce is the polynomial's number and the prime's position. Each word of the
  /// stream is cut to the prime's width, and kept if it is under the prime.
  Uniform,
  /// Small integers, by `smallSample`. The nonce is the polynomial's number and 0, and each
  /// coefficient takes 64 bits of the stream.
  Ternary,
  Errors
};

/// Fills the first `Ring::degree` words of each row of some polynomials, and zeroes any others.
struct Draw {
  Distribution distribution;
  const Seed &key;
  /// `count` polynomials, `stride` rows apart, each with a row for each of `primes`.
  Row first;
  uint32_t count, stride;
  const Positions &primes;
  uint32_t firstNumber = 0;
  /// Unless this is 0, the rows stay, and gain that multiple of the small integers.
  uint64_t weight = 0;
};

/// Ternary values are uniform within 2^-64. Errors are centred binomial, as Security.h says: heads
/// among n coins, less heads among n more, is heads among 2n, less n.
RINGSMITH_INLINE int32_t smallSample(Distribution distribution, uint64_t bits) {
  const uint64_t coins = bits >> (64 - 2 * errorCoinPairs);
#ifdef __CUDA_ARCH__
  const int32_t heads = __popcll(coins);
#else
  const int32_t heads = __builtin_popcountll(coins);
#endif
  return distribution == Distribution::Errors
             ? heads - int32_t{errorCoinPairs}
             : static_cast<int32_t>((__uint128_t{bits} * 3) >> 64) - 1;
}

/// (word + weight * sample) modulo p. No prime is under 17, so 3p makes any sample positive.
RINGSMITH_INLINE uint32_t addSample(uint32_t word, int32_t sample, Factor<> weight, Prime p) {
  return normalize(word + multiply(static_cast<uint32_t>(sample) + 3 * p, weight, p), p);
}

} // namespace ringsmith
