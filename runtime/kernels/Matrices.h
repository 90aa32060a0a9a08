// Combine and Convert are one product of a matrix and rows, with constants prepared for it.

#pragma once

#include "runtime/kernels/Schedule.h"
#include "runtime/math/Modular.h"

namespace ringsmith {

/// An input prime q of a conversion.
struct alignas(16) Source {
  Bound prime;
  Factor<> factor;
  /// floor(2^64 / q), in two words.
  uint32_t reciprocalLow;
  uint32_t reciprocalHigh;

  /// y = [x * factor]_q
  template <typename V>
  RINGSMITH_INLINE V scaled(V x) const {
    return trim(multiply(x, factor, prime), prime);
  }

  /// y / q in 32 fractional bits, short by less than two of their units.
  template <typename V>
  RINGSMITH_INLINE V fraction(V y) const {
    return y * reciprocalHigh + mulHigh(y, reciprocalLow);
  }
};

/// Rounds a sum of `Source::fraction`s to the nearest integer.
template <typename V>
RINGSMITH_INLINE V roundFractions(Sum<V> sum) {
  sum.add(1U << 31, 1U);
  return sum.high();
}

/// The CPU computes outputs in groups, which share the loads of their inputs.
inline constexpr uint32_t groupOutputs = 4;

/// On the CPU, one column of a group's matrix, times 2^32.
struct alignas(16) Weights {
  uint32_t of[groupOutputs];
};

struct Addend {
  Row row;
  uint32_t scale;
};

struct alignas(16) MatrixJob {
  uint32_t inputCount;
  uint32_t outputCount;
  Offset inputs;
  Offset outputs;
  /// A `Source` for each input of a conversion, and absent for a combination.
  Offset sources;
  /// An `Addend` for each output, or absent.
  Offset addends;
  /// A `Modulus` for each output, padded with zeros to whole groups.
  Offset moduli;
  /// As a `WeightPacker` has left them.
  Offset weights;

  /// A conversion has one more column than inputs, for v.
  RINGSMITH_INLINE uint32_t columns() const { return inputCount + (sources != none ? 1 : 0); }
  RINGSMITH_INLINE uint32_t groups() const {
    return (outputCount + groupOutputs - 1) / groupOutputs;
  }
};

/// Writes a matrix in the form that a kernel reads. It has a row for each of `moduli`.
using WeightPacker = std::vector<Weights> (*)(std::span<const uint32_t> matrix, uint32_t columns,
                                              std::span<const Modulus> moduli);

/// The CPU's form: for each group, its columns.
std::vector<Weights> packGroups(std::span<const uint32_t> matrix, uint32_t columns,
                                std::span<const Modulus> moduli);

/// Returns `schedule` with `MatrixJob`s in its Combine and Convert steps.
Schedule prepareMatrices(const Schedule &schedule, std::span<const uint32_t> primes,
                         WeightPacker pack = packGroups);

} // namespace ringsmith
