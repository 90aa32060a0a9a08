// out = in modulo Phi_m, by the passes that Cyclotomic.h describes, in the upper half of `out`.

#pragma once

#include "runtime/cpu/Kernels.h"
#include "runtime/cpu/Lanes.h"

#include <algorithm>

namespace ringsmith::cpu {

/// x[0] += or -= x[distance], for a word or a vector.
template <bool Adds, typename V>
RINGSMITH_INLINE void combineWith(uint32_t *x, ptrdiff_t distance, uint32_t p) {
  const V a = load<V>(x);
  const V b = load<V>(x + distance);
  store(x, Adds ? trim(a + b, p) : subtract(a, b, p));
}

/// Divides the series x[0 .. count) by 1 - X^stride, or multiplies it. A reversed series starts at
/// its last word. Sums run from the series' start, and differences from its end.
template <bool Divides, typename V>
RINGSMITH_INLINE void stridedPass(uint32_t *x, uint32_t count, ptrdiff_t stride, bool reversed,
                                  uint32_t p) {
  constexpr ptrdiff_t width = widthOf<V>;
  const ptrdiff_t distance = reversed ? stride : -stride;
  const bool hasVectors = !Divides || stride >= width;
  uint32_t *low = reversed ? x : x + stride;
  uint32_t *high = low + (count - stride);
  if (Divides != reversed) {
    for (; hasVectors && high - low >= width; low += width)
      combineWith<Divides, V>(low, distance, p);
    for (; low != high; ++low)
      combineWith<Divides, uint32_t>(low, distance, p);
  } else {
    for (; hasVectors && high - low >= width; high -= width)
      combineWith<Divides, V>(high - width, distance, p);
    for (; low != high; --high)
      combineWith<Divides, uint32_t>(high - 1, distance, p);
  }
}

template <typename V>
RINGSMITH_INLINE void reduceRow(const Task &task) {
  const Context &context = task.context;
  const ReduceJob job = task.as<ReduceJob>();
  const CyclotomicFactors &factors = context.cyclotomic;
  const uint32_t p = context.twiddles[job.prime].constants().modulus.p;
  const uint32_t degree = context.length() / 2;
  const uint32_t *in = context.row(job.in);
  uint32_t *out = context.row(job.out);
  uint32_t *series = out + degree;

  std::memmove(series, in + degree, degree * sizeof(uint32_t));
  for (const bool isQuotient : {true, false})
    for (uint32_t f = 0; f < factors.count; ++f) {
      if (factors.inverted[f] != isQuotient)
        stridedPass<true, V>(series, degree, factors.strides[f], isQuotient, p);
      else
        stridedPass<false, V>(series, degree, factors.strides[f], isQuotient, p);
    }
  for (uint32_t k = 0; k < degree; k += widthOf<V>)
    store(out + k, subtract(load<V>(in + k), load<V>(series + k), p));
  std::fill_n(series, degree, 0);
}

} // namespace ringsmith::cpu
