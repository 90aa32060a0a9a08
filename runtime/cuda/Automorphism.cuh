// X -> X^galois on a transformed row, four words at a time.

#pragma once

#include "runtime/cuda/Primitives.cuh"
#include "runtime/kernels/Slots.h"

namespace ringsmith::cuda {

/// An automorphism brings a thread's four words from one aligned four, as their exponents differ
/// only in the top two bits. In the order of those bits, 0 2 1 3, they step by `galois` from the
/// word `source`.
RINGSMITH_DEVICE Quad permute(Quad four, uint32_t source, uint32_t galois) {
  const auto [w0, w2, w1, w3] = four.at;
  const bool byTwo = (source & 1) != 0, byOne = (source & 2) != 0, isBackward = (galois & 2) != 0;
  const uint32_t x0 = byTwo ? w2 : w0, x1 = byTwo ? w3 : w1, x2 = byTwo ? w0 : w2,
                 x3 = byTwo ? w1 : w3;
  const uint32_t y0 = byOne ? x1 : x0, y1 = byOne ? x2 : x1, y2 = byOne ? x3 : x2,
                 y3 = byOne ? x0 : x3;
  return {{y0, y2, isBackward ? y3 : y1, isBackward ? y1 : y3}};
}

} // namespace ringsmith::cuda
