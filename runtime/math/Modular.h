// Arithmetic modulo a prime p < 2^30, shared by both back ends. Nothing branches on a residue.
//
// `V` is a word, or a vector of words that has the same operators and primitives.

#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define RINGSMITH_INLINE __host__ __device__ __forceinline__
#else
#define RINGSMITH_INLINE __attribute__((always_inline)) inline
#endif

#if defined(__CUDA_ARCH__) || defined(__clang__)
#define RINGSMITH_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define RINGSMITH_UNROLL
#else
#define RINGSMITH_UNROLL _Pragma("GCC unroll 32")
#endif

namespace ringsmith {

RINGSMITH_INLINE uint32_t minimum(uint32_t a, uint32_t b) { return a < b ? a : b; }

RINGSMITH_INLINE uint32_t mulHigh(uint32_t a, uint32_t b) {
#ifdef __CUDA_ARCH__
  return __umulhi(a, b);
#else
  return static_cast<uint32_t>(uint64_t{a} * b >> 32);
#endif
}

/// A number beside its negation. Hopper adds and takes a minimum in one instruction, which nvcc
/// uses only if it cannot see how the constant came about, so tables hold these ready made.
struct Bound {
  uint32_t value;
  uint32_t negated;

  Bound() = default;
  RINGSMITH_INLINE Bound(uint32_t value) : value(value), negated(0 - value) {}
  RINGSMITH_INLINE operator uint32_t() const { return value; }
};

struct Prime : Bound {
  Bound twice;

  Prime() = default;
  RINGSMITH_INLINE Prime(uint32_t p) : Bound(p), twice(2 * p) {}
};

/// Takes [0, 2 * bound) to [0, bound).
template <typename V>
RINGSMITH_INLINE V trim(V x, Bound bound) {
  return minimum(x, x + bound.negated);
}

/// Takes [0, 4p) to [0, p).
template <typename V>
RINGSMITH_INLINE V normalize(V x, Prime p) {
  return trim(trim(x, p.twice), p);
}

/// a - b modulo p, all in [0, p).
template <typename V>
RINGSMITH_INLINE V subtract(V a, V b, uint32_t p) {
  const V difference = a - b;
  return minimum(difference, difference + p);
}

/// A residue prepared for Shoup's product: `quotient` is floor(value * 2^32 / p).
template <typename V = uint32_t>
struct alignas(2 * sizeof(V)) Factor {
  V value;
  V quotient;
};

/// x * w modulo p, in [0, 2p), for any word x.
template <typename V, typename W>
RINGSMITH_INLINE V multiply(V x, Factor<W> w, Bound p) {
  return x * w.value + mulHigh(x, w.quotient) * p.negated;
}

struct alignas(16) Modulus {
  Prime p;
  /// 1/p modulo 2^32.
  uint32_t inverse;
  /// 2^32 modulo p.
  Factor<> radix;

  static Modulus of(uint32_t p) {
    // Each of Newton's steps doubles the correct bits, of which p itself has three.
    uint32_t inverse = p;
    for (int step = 0; step < 4; ++step)
      inverse *= 2 - p * inverse;
    const uint64_t radix = (uint64_t{1} << 32) % p;
    return {p, inverse, {static_cast<uint32_t>(radix), static_cast<uint32_t>((radix << 32) / p)}};
  }

  /// x * 2^32 modulo p, which cancels the division in `reduce`.
  template <typename V>
  RINGSMITH_INLINE V montgomery(V x) const {
    return trim(multiply(x, radix, p), p);
  }

  /// Prepares a residue without dividing: quotient * p = value * 2^32 - montgomery(value).
  template <typename V>
  RINGSMITH_INLINE Factor<V> factor(V value) const {
    return {value, montgomery(value) * (0 - inverse)};
  }
};

/// A 64-bit sum of products, each of a word under 2^30 and a word of at most p.
template <typename V>
struct Sum;

/// How many products a sum takes after a `fold`. An empty one takes twice as many.
inline constexpr unsigned productsPerFold = 8;

template <>
struct Sum<uint32_t> {
  uint64_t total = 0;

  RINGSMITH_INLINE void add(uint32_t a, uint32_t b) { total += uint64_t{a} * b; }
  RINGSMITH_INLINE uint32_t low() const { return static_cast<uint32_t>(total); }
  RINGSMITH_INLINE uint32_t high() const { return static_cast<uint32_t>(total >> 32); }
  /// Takes the high word from [0, 4p) to [0, 2p).
  RINGSMITH_INLINE void fold(Prime p) { total = uint64_t{trim(high(), p.twice)} << 32 | low(); }
};

/// Montgomery's reduction: sum / 2^32 modulo p, in [0, p).
template <typename V>
RINGSMITH_INLINE V reduce(const Sum<V> &sum, const Modulus &modulus) {
  const Prime p = modulus.p;
  return subtract(normalize(sum.high(), p), mulHigh(sum.low() * modulus.inverse, p.value), p);
}

} // namespace ringsmith
