// Adjacent words that move in one access.

#pragma once

#include "runtime/cuda/Primitives.cuh"

namespace ringsmith::cuda {

template <unsigned Count>
struct alignas(Count * sizeof(uint32_t)) Words {
  uint32_t at[Count];
};

using Quad = Words<4>;

template <unsigned Count = 4>
RINGSMITH_DEVICE Words<Count> load(const uint32_t *from) {
  return *reinterpret_cast<const Words<Count> *>(from);
}

template <unsigned Count>
RINGSMITH_DEVICE void store(uint32_t *to, Words<Count> words) {
  *reinterpret_cast<Words<Count> *>(to) = words;
}

} // namespace ringsmith::cuda
