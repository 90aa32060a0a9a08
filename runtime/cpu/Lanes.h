// Sixteen words at once. Everything here is inlined, so it takes its caller's instruction set.

#pragma once

#include "runtime/math/Modular.h"

#include <cstring>
#include <type_traits>
#include <utility>

namespace ringsmith::cpu {

struct alignas(64) Lanes {
  using Words = uint32_t __attribute__((vector_size(64)));
  using Pairs = uint64_t __attribute__((vector_size(64)));

  Words words;

  Lanes() = default;
  RINGSMITH_INLINE Lanes(uint32_t word) : words(Words{} + word) {}
  RINGSMITH_INLINE Lanes(const Words &words) : words(words) {}

  friend RINGSMITH_INLINE Lanes operator+(Lanes a, Lanes b) { return a.words + b.words; }
  friend RINGSMITH_INLINE Lanes operator-(Lanes a, Lanes b) { return a.words - b.words; }
  friend RINGSMITH_INLINE Lanes operator*(Lanes a, Lanes b) { return a.words * b.words; }
  friend RINGSMITH_INLINE Lanes minimum(Lanes a, Lanes b) {
    return a.words < b.words ? a.words : b.words;
  }
};

template <typename V>
inline constexpr uint32_t widthOf = std::is_same_v<V, Lanes> ? 16 : 1;

} // namespace ringsmith::cpu

namespace ringsmith {

/// Processors multiply into 64 bits only in every other lane, so even and odd lanes are kept apart.
template <>
struct Sum<cpu::Lanes> {
  using Lanes = cpu::Lanes;
  using Words = Lanes::Words;
  using Pairs = Lanes::Pairs;

  Pairs even{};
  Pairs odd{};

  RINGSMITH_INLINE void add(Lanes a, Lanes b) {
    even += (Pairs(a.words) & UINT32_MAX) * (Pairs(b.words) & UINT32_MAX);
    odd += (Pairs(a.words) >> 32) * (Pairs(b.words) >> 32);
  }

  RINGSMITH_INLINE void add(Lanes a, uint32_t b) {
    const Pairs factor = Pairs(Lanes(b).words) & UINT32_MAX;
    even += (Pairs(a.words) & UINT32_MAX) * factor;
    odd += (Pairs(a.words) >> 32) * factor;
  }

  RINGSMITH_INLINE Lanes low() const {
    return __builtin_shufflevector(Words(even), Words(odd), 0, 16, 2, 18, 4, 20, 6, 22, 8, 24, 10,
                                   26, 12, 28, 14, 30);
  }

  RINGSMITH_INLINE Lanes high() const {
    return __builtin_shufflevector(Words(even), Words(odd), 1, 17, 3, 19, 5, 21, 7, 23, 9, 25, 11,
                                   27, 13, 29, 15, 31);
  }

  RINGSMITH_INLINE void fold(uint32_t p) {
    const Lanes bound = Words(Pairs{} + (uint64_t{p} << 33));
    even = Pairs(minimum(Lanes(Words(even)), Lanes(Words(even)) - bound).words);
    odd = Pairs(minimum(Lanes(Words(odd)), Lanes(Words(odd)) - bound).words);
  }
};

} // namespace ringsmith

namespace ringsmith::cpu {

template <typename W>
RINGSMITH_INLINE Lanes mulHigh(Lanes a, W b) {
  Sum<Lanes> product;
  product.add(a, b);
  return product.high();
}

template <typename V>
RINGSMITH_INLINE V load(const uint32_t *words) {
  V value;
  std::memcpy(static_cast<void *>(&value), words, sizeof value);
  return value;
}

template <typename V>
RINGSMITH_INLINE void store(uint32_t *words, V value) {
  std::memcpy(words, &value, sizeof value);
}

/// Swaps one bit of the lane's index with the choice between `a` and `b`.
template <unsigned Bit, unsigned... Lane>
RINGSMITH_INLINE void swapBit(Lanes &a, Lanes &b, std::integer_sequence<unsigned, Lane...>) {
  const Lanes first =
      __builtin_shufflevector(a.words, b.words, (Lane & Bit ? 16 + Lane - Bit : Lane)...);
  b = __builtin_shufflevector(a.words, b.words, (Lane & Bit ? 16 + Lane : Lane + Bit)...);
  a = first;
}

/// Transposes the square x[0 .. 16).
template <unsigned Bit = 8>
RINGSMITH_INLINE void transpose(Lanes *x) {
  RINGSMITH_UNROLL
  for (unsigned k = 0; k < 16; ++k)
    if ((k & Bit) == 0)
      swapBit<Bit>(x[k], x[k + Bit], std::make_integer_sequence<unsigned, 16>());
  if constexpr (Bit > 1)
    transpose<Bit / 2>(x);
}

} // namespace ringsmith::cpu
