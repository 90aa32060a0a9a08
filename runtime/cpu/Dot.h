// out = sum_t scale_t * a_t(X^galois_t) * b_t
//
// A row has one plane under the NTT, and two under the DGT: its real and its imaginary half. Terms
// are added one after another into the 64-bit sums of a tile, which stays in cache.

#pragma once

#include "runtime/cpu/Kernels.h"
#include "runtime/cpu/Lanes.h"
#include "runtime/kernels/Gaussian.h"
#include "runtime/kernels/Slots.h"

#include <algorithm>
#include <array>

namespace ringsmith::cpu {

/// An automorphism takes an aligned run of 16 words from one such run, since their exponents differ
/// only in the top four bits. Entry [galois mod 16][where the first word is] gives its order.
inline constexpr auto laneOrders = [] {
  constexpr uint32_t reversed[] = {0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15};
  std::array<std::array<std::array<uint32_t, 16>, 16>, 16> orders{};
  for (uint32_t galois = 0; galois < 16; ++galois)
    for (uint32_t first = 0; first < 16; ++first)
      for (uint32_t lane = 0; lane < 16; ++lane)
        orders[galois][first][lane] = reversed[(reversed[first] + galois * reversed[lane]) % 16];
  return orders;
}();

/// The words that an automorphism brings to a vector, of which the first is `plane[source]`.
template <typename V>
RINGSMITH_INLINE V gather(const uint32_t *plane, uint32_t source, uint32_t galois) {
  if constexpr (widthOf<V> == 1) {
    return plane[source];
  } else {
    const auto run = load<Lanes>(plane + (source & ~15U));
    const auto order = load<Lanes>(laneOrders[galois % 16][source % 16].data());
    Lanes result = run;
    RINGSMITH_UNROLL
    for (unsigned lane = 0; lane < 16; ++lane)
      result.words[lane] = run.words[order.words[lane]];
    return result;
  }
}

/// The slots of a(X^galois) from k on. The NTT's have no imaginary part.
template <unsigned Planes, typename V>
RINGSMITH_INLINE Gaussian<V> loadSlots(const uint32_t *a, uint32_t k, uint32_t galois,
                                       Twiddles twiddles) {
  const unsigned bits = twiddles.bits;
  if constexpr (Planes == 1) {
    return {galois == 1 ? load<V>(a + k) : gather<V>(a, nttSource(k, galois, bits), galois), 0U};
  } else {
    const uint32_t *im = a + twiddles.length() / 2;
    if (galois == 1)
      return {load<V>(a + k), load<V>(im + k)};
    const uint32_t plus = dgtSource(k, 1, galois, bits);
    const uint32_t minus = dgtSource(k, -1, galois, bits);
    return joinSides<V>({gather<V>(a, plus, galois), gather<V>(im, plus, galois)},
                        {gather<V>(a, minus, galois), gather<V>(im, minus, galois)}, galois,
                        twiddles.constants());
  }
}

template <unsigned Planes, typename V>
RINGSMITH_INLINE void dot(const Task &task) {
  const Context &context = task.context;
  const DotJob job = task.as<DotJob>();
  const Twiddles twiddles = context.twiddles[job.prime];
  const Modulus modulus = twiddles.constants().modulus;
  const Prime p = modulus.p;
  const uint32_t plane = context.length() / Planes;
  const uint32_t range = plane / task.parts;
  constexpr uint32_t tileVectors = 32;
  const uint32_t vectors = std::min(range / widthOf<V>, tileVectors);

  for (uint32_t start = task.part * range; start < (task.part + 1) * range;
       start += vectors * widthOf<V>) {
    Gaussian<Sum<V>> sums[tileVectors];
    for (uint32_t t = 0; t < job.count; ++t) {
      const Term term = task.list<Term>(job.terms)[t];
      const uint32_t *a = context.row(term.a);
      const uint32_t *b = term.b == none ? nullptr : context.row(term.b);
      const Factor<> scale = modulus.factor(term.scale);
      const bool folds = (t + 1) % (productsPerFold / Planes) == 0;
      // The processor's own prefetching loses its way among so many short runs.
      const Term next = task.list<Term>(job.terms)[t + 1 < job.count ? t + 1 : 0];
      const uint32_t shift = t + 1 < job.count ? 0 : vectors * widthOf<V>;
      const uint32_t *nextA = context.row(next.a) + shift;
      const uint32_t *nextB = next.b == none ? nextA : context.row(next.b) + shift;
      for (uint32_t v = 0, k = start; v < vectors; ++v, k += widthOf<V>) {
        for (uint32_t at = k; at < k + Planes * plane; at += plane) {
          __builtin_prefetch(nextA + at);
          __builtin_prefetch(nextB + at);
        }
        addTerm<Planes>(sums[v], loadSlots<Planes, V>(a, k, term.galois, twiddles), b != nullptr,
                        b != nullptr ? loadSlots<Planes, V>(b, k, 1, twiddles) : Gaussian<V>{},
                        scale, folds, p);
      }
    }
    uint32_t *out = context.row(job.out) + start;
    for (uint32_t v = 0; v < vectors; ++v, out += widthOf<V>) {
      store(out, modulus.montgomery(reduce(sums[v].re, modulus)));
      if constexpr (Planes == 2)
        store(out + plane, modulus.montgomery(reduce(sums[v].im, modulus)));
    }
  }
}

} // namespace ringsmith::cpu
