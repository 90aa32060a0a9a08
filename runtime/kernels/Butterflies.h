// The transforms' arithmetic on values in registers, after Harvey. Forward values lie in [0, 4p),
// and inverse values in [0, 2p). Twiddles.h describes the tree of nodes.

#pragma once

#include "runtime/kernels/Twiddles.h"

namespace ringsmith {

/// a + b. The GPU's multiplier is its scarce unit, and nvcc would give it some sums of two terms,
/// so there a third is added: a zero that nvcc cannot see.
template <typename V>
RINGSMITH_INLINE V plus(V a, V b, [[maybe_unused]] Prime p) {
#ifdef __CUDA_ARCH__
  return a + b + (p.value + p.negated);
#else
  return a + b;
#endif
}

/// Forward: (x + wy, x - wy). Inverse: (x + y, (x - y) w).
template <Direction Way, typename V, typename W>
RINGSMITH_INLINE void butterfly(V &x, V &y, Factor<W> w, Prime p) {
  if constexpr (Way == Direction::Forward) {
    const V u = trim(x, p.twice);
    const V v = multiply(y, w, p);
    x = plus(u, v, p);
    y = u - v + p.twice.value;
  } else {
    const V difference = x - y + p.twice.value;
    x = trim(plus(x, y, p), p.twice);
    y = multiply(difference, w, p);
  }
}

/// The butterfly by w = 1.
template <Direction Way, typename V>
RINGSMITH_INLINE void butterfly(V &x, V &y, Prime p) {
  if constexpr (Way == Direction::Forward) {
    const V u = trim(x, p.twice);
    const V v = trim(y, p.twice);
    x = plus(u, v, p);
    y = u - v + p.twice.value;
  } else {
    const V difference = x - y + p.twice.value;
    x = trim(plus(x, y, p), p.twice);
    y = trim(difference, p.twice);
  }
}

/// The twiddles under one node.
struct Subtree {
  const Factor<> *nodes;
  uint32_t node;

  RINGSMITH_INLINE Factor<> operator()(unsigned stage, uint32_t j) const {
    return (nodes + (node << stage))[j];
  }
};

/// Stages [First, Bits) of a transform of x[0 .. 2^Bits), in reverse for the inverse. Stage s has
/// the twiddles w(s, j) for j < 2^s. With `Cyclic`, w(s, 0) is known to be 1.
template <Direction Way, unsigned Bits, unsigned First = 0, bool Cyclic = false, typename V,
          typename Tree>
RINGSMITH_INLINE void stages(V *x, const Tree &w, Prime p) {
  if constexpr (First < Bits) {
    if constexpr (Way == Direction::Inverse)
      stages<Way, Bits, First + 1, Cyclic>(x, w, p);
    constexpr uint32_t half = 1U << (Bits - 1 - First);
    RINGSMITH_UNROLL
    for (uint32_t j = 0; j < 1U << First; ++j) {
      const auto twiddle = w(First, j);
      RINGSMITH_UNROLL
      for (uint32_t k = 2 * j * half; k < (2 * j + 1) * half; ++k) {
        if (Cyclic && j == 0)
          butterfly<Way>(x[k], x[k + half], p);
        else
          butterfly<Way>(x[k], x[k + half], twiddle, p);
      }
    }
    if constexpr (Way == Direction::Forward)
      stages<Way, Bits, First + 1, Cyclic>(x, w, p);
  }
}

/// The four stages between a block and its leaves, on x[k] = word 16k + j of the block. `low` and
/// `high` are entries j and 16 + j of `Twiddles::block`. They ride on the top stage, and bring the
/// job's scale along, for half a product a word.
template <Direction Way, typename V, typename Tree>
RINGSMITH_INLINE void blockStages(V *x, const Tree &w, V low, V high, Factor<> scale,
                                  const Modulus &modulus) {
  const Prime p = modulus.p;
  if constexpr (Way == Direction::Inverse)
    stages<Way, leafBits, 1>(x, w, p);
  const Factor<V> lowFactor = modulus.factor(trim(multiply(low, scale, p), p));
  const Factor<V> highFactor = modulus.factor(trim(multiply(high, scale, p), p));
  RINGSMITH_UNROLL
  for (uint32_t k = 0; k < leafWords / 2; ++k) {
    V &u = x[k];
    V &v = x[k + leafWords / 2];
    if constexpr (Way == Direction::Forward) {
      const V left = multiply(u, lowFactor, p);
      const V right = multiply(v, highFactor, p);
      u = plus(left, right, p);
      v = left - right + p.twice.value;
    } else {
      const V difference = u - v + p.twice.value;
      u = multiply(plus(u, v, p), lowFactor, p);
      v = multiply(difference, highFactor, p);
    }
  }
  if constexpr (Way == Direction::Forward)
    stages<Way, leafBits, 1>(x, w, p);
}

/// x + wy, or x - wy for the inverse, in [0, 2p).
template <Direction Way, typename V, typename W>
RINGSMITH_INLINE V shear(V x, V y, Factor<W> w, Prime p) {
  const V product = multiply(y, w, p);
  return trim(Way == Direction::Forward ? x + product : x - product + p.twice.value, p.twice);
}

/// Multiplies re + i im by a power of h, or divides it for the inverse, in [0, 2p).
template <Direction Way, typename V, typename W>
RINGSMITH_INLINE void rotate(V &re, V &im, const Rotation<W> &rotation, Prime p) {
  re = shear<Way>(re, im, rotation.tangent, p);
  im = shear<Way>(im, re, rotation.sine, p);
  re = shear<Way>(re, im, rotation.tangent, p);
}

/// Takes a transform's value to [0, p).
template <Direction Way, typename V>
RINGSMITH_INLINE V finish(V x, Prime p) {
  return Way == Direction::Forward ? normalize(x, p) : trim(x, p);
}

/// The same, with scale * addend added.
template <Direction Way, typename V>
RINGSMITH_INLINE V finish(V x, V addend, Factor<> scale, Prime p) {
  return normalize((Way == Direction::Forward ? trim(x, p.twice) : x) + multiply(addend, scale, p),
                   p);
}

} // namespace ringsmith
