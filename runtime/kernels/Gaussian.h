// Arithmetic on slots. The DGT's lie in Z_p[i], in two planes of a row. The NTT's have one plane,
// and leave `im` unused.

#pragma once

#include "runtime/kernels/Twiddles.h"

namespace ringsmith {

template <typename V>
struct Gaussian {
  V re;
  V im;
};

/// sum += scale * a * b, or scale * a without `hasB`. Each part gains up to `Planes` products.
template <unsigned Planes, typename V>
RINGSMITH_INLINE void addTerm(Gaussian<Sum<V>> &sum, Gaussian<V> a, bool hasB, Gaussian<V> b,
                              Factor<> scale, bool folds, Prime p) {
  if (!hasB) {
    sum.re.add(a.re, scale.value);
    if constexpr (Planes == 2)
      sum.im.add(a.im, scale.value);
  } else {
    if (scale.value != 1)
      a = {trim(multiply(a.re, scale, p), p), trim(multiply(a.im, scale, p), p)};
    sum.re.add(a.re, b.re);
    if constexpr (Planes == 2) {
      sum.re.add(a.im, p.value - b.im);
      sum.im.add(a.re, b.im);
      sum.im.add(a.im, b.re);
    }
  }
  if (folds) {
    sum.re.fold(p);
    if constexpr (Planes == 2)
      sum.im.fold(p);
  }
}

/// A slot of a(X^galois), from the slots of a that `dgtSource` names for the sides +1 and -1.
///
/// An automorphism permutes the values re +- r im, but parts the two of a slot. They change sides
/// if galois = 3 modulo 4.
template <typename V>
RINGSMITH_INLINE Gaussian<V> joinSides(Gaussian<V> plus, Gaussian<V> minus, uint32_t galois,
                                       const PrimeConstants &constants) {
  const Prime p = constants.modulus.p;
  const Factor<> r = constants.root;
  const Factor<> root = galois & 2 ? Factor<>{p - r.value, ~r.quotient} : r;
  const V u = trim(plus.re + multiply(plus.im, root, p), p.twice);
  const V v = trim(minus.re + p.twice.value - multiply(minus.im, root, p), p.twice);
  return {trim(multiply(u + v, constants.half, p), p),
          trim(multiply(u - v + p.twice.value, constants.halfOverRoot, p), p)};
}

} // namespace ringsmith
