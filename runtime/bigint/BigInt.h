// Products of large integers, in the clear.

#pragma once

#include "runtime/kernels/Backend.h"

#include <cstddef>
#include <cstdint>
#include <span>

namespace ringsmith::bigint {

inline size_t ceilDiv(size_t count, size_t size) { return (count + size - 1) / size; }

/// `count` numbers of `width` words each, least significant first. Neither is zero.
struct Integers {
  const uint64_t *words;
  size_t count;
  size_t width;
  /// In two's complement.
  bool isSigned = false;

  Integers slice(size_t first, size_t length) const {
    return {words + first * width, length, width, isSigned};
  }
};

/// Room for numbers of `width` words each.
struct Results {
  uint64_t *words;
  size_t width;

  uint64_t *at(size_t index) const { return words + index * width; }
};

/// A positive number.
using Number = std::span<const uint64_t>;

/// results = matrix * vector mod modulus, for unsigned entries and a matrix stored by rows. The GPU
/// has `inFlight` sections of the matrix under way at once; with 1, nothing overlaps.
void matvec(Target target, Integers matrix, Integers vector, Number modulus, size_t inFlight,
            Results results);

/// results = a * b mod modulus, cut to the width of the results. A negacyclic product is that of
/// equally long operands modulo X^count + 1.
void polymul(Target target, Integers a, Integers b, Number modulus, bool negacyclic,
             Results results);

/// The GPU's half of `matvec`.
void matvecCuda(Integers matrix, Integers vector, Number modulus, size_t inFlight, Results results);

} // namespace ringsmith::bigint
