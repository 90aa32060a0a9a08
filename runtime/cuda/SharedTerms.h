// The GPU's form of a step of sums: two jobs that have the same first factors load those once.
//
// The two parts of a key switch are such a pair, as are two giant steps of a matrix.

#pragma once

#include "runtime/kernels/Schedule.h"
#include "runtime/math/Modular.h"

namespace ringsmith::cuda {

/// In place of a row: this sum does not have the term.
inline constexpr Row skipped = none - 1;

/// scale * a(X^galois) * b[j], for sum j. If b[j] is `none`, it stands for 1.
struct alignas(16) SharedTerm {
  Row a;
  uint32_t galois;
  Factor<> scale;
  Row b[2];
  /// Word k of b[j] equals word k & masks[j].
  uint32_t masks[2];
};

struct SharedDotJob {
  /// The second may be `none`.
  Row out[2];
  uint32_t prime;
  Offset terms;
  uint32_t count;
};

/// Puts `SharedDotJob`s in the Dot steps. A step of under `fewestJobs` is not paired, since it
/// needs them all to fill the card. `runBits` is as in `Backend::declareRuns`, for each row.
void shareTerms(Schedule &schedule, std::span<const uint32_t> primes,
                std::span<const uint8_t> runBits, uint32_t fewestJobs);

/// What decides how such a step is launched.
struct Sums {
  uint32_t jobs = 0, meanTerms = 0;
  bool havePairs = false;
};

Sums sumsOf(const Schedule &schedule, const Step &step);

} // namespace ringsmith::cuda
