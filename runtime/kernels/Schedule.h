// The language between the compiler and the back ends: steps, each a batch of jobs for one kernel.
//
// Jobs name rows one by one, so that slicing, stacking and dropping limbs cost nothing, and any
// free row can hold any value. The jobs of a step are independent: none reads or writes a row that
// another writes. A job does not write a row that it reads, except that a transform or a reduction
// may have out == in. Every job stores residues in [0, p), and its scalars are such residues too.

#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

namespace ringsmith {

/// The position of a row in a back end's arena.
using Row = uint32_t;
/// The position of a list in `Schedule::tables`, in words.
using Offset = uint32_t;

/// An absent row or list.
inline constexpr uint32_t none = UINT32_MAX;

/// out = scale * T(in) + addendScale * addend, with T the forward or the inverse transform.
struct TransformJob {
  Row out;
  Row in;
  uint32_t prime;
  uint32_t scale = 1;
  Row addend = none;
  uint32_t addendScale = 0;
};

/// scale * a(X^galois) * b. With neither `b` nor `galois`, `a` may be in either domain; otherwise
/// both rows are transformed.
struct Term {
  Row a;
  Row b = none;
  uint32_t scale = 1;
  uint32_t galois = 1;
};

/// out = the sum of `count` terms, or zero if there are none.
struct DotJob {
  Row out;
  uint32_t prime;
  Offset terms;
  uint32_t count;
};

/// outputs[j] = sum_i matrix[j][i] * inputs[i], in either domain.
struct CombineJob {
  uint32_t prime;
  uint32_t inputCount;
  uint32_t outputCount;
  Offset inputs;
  Offset outputs;
  Offset matrix;
};

/// Base conversion of coefficients, from the primes q_i to the primes p_j:
///
///   y_i        = [inputs[i] * factors[i]]_{q_i}
///   v          = round(sum_i y_i / q_i), in fixed point, the sum being within 2^-16 of the truth
///   outputs[j] = sum_i y_i * matrix[j][i] + v * matrix[j][inputCount] + scale_j * addend_j
///
/// Output j is modulo p_j. `addends` is absent, or holds a pair (addend_j, scale_j) for each
/// output, of which the row may be absent.
struct ConvertJob {
  uint32_t inputCount;
  uint32_t outputCount;
  Offset inputs;
  Offset outputs;
  Offset inputPrimes;
  Offset outputPrimes;
  Offset factors;
  Offset matrix;
  Offset addends = none;
};

/// out = in modulo Phi_m, on coefficients. The upper half of `out` is zero.
struct ReduceJob {
  Row out;
  Row in;
  uint32_t prime;
};

/// The last two are no kernels. A `Return` ends a *procedure*, which starts at the first step or
/// after the `Return` before it. A `Call` runs the procedure that starts at step number `jobs`,
/// `count` times; that one ends before the call. The schedule starts after its last `Return`.
/// Procedures take and leave their values in rows that the compiler has agreed on.
enum class Kernel : uint32_t { Forward, Inverse, Dot, Combine, Convert, Reduce, Call, Return };

struct Step {
  Kernel kernel;
  Offset jobs;
  uint32_t count;
};

/// Steps, to be run in order, and the tables that they point into.
struct Schedule {
  std::vector<Step> steps;
  std::vector<uint32_t> tables;

  /// Appends a list of words, terms or jobs to the tables.
  template <typename T>
  Offset store(const std::vector<T> &list) {
    constexpr size_t alignment = alignof(T) / sizeof(uint32_t);
    const size_t offset = (tables.size() + alignment - 1) / alignment * alignment;
    tables.resize(offset + list.size() * sizeof(T) / sizeof(uint32_t));
    if (!list.empty())
      std::memcpy(&tables[offset], list.data(), list.size() * sizeof(T));
    return static_cast<Offset>(offset);
  }

  template <typename T>
  std::span<const T> list(Offset offset, size_t count) const {
    return {reinterpret_cast<const T *>(tables.data() + offset), count};
  }

  template <typename Job>
  void append(Kernel kernel, const std::vector<Job> &jobs) {
    if (!jobs.empty())
      steps.push_back({kernel, store(jobs), static_cast<uint32_t>(jobs.size())});
  }
};

} // namespace ringsmith
