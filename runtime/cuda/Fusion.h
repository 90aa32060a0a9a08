// Forward transforms that move into the sums that read them, so that their results never reach
// memory. The extended digits of a key switch are such transforms.
//
// With two digits, the steps
//
//   Forward  d0 = T(d0);  d1 = T(d1)
//   Dot      c0 = d0 * b0 + d1 * b1 + x;  c1 = d0 * a0 + d1 * a1
//
// become one job of three terms: d0 and d1, which are *pending*, and x, which is *plain*. That is
// sound only if nothing else reads T(d0) or T(d1), for the rows d0 and d1 are left undefined.

#pragma once

#include "runtime/cuda/SharedTerms.h"

#include <map>

namespace ringsmith::cuda {

/// A block of threads has one *line* of a row: so many adjacent words.
inline constexpr unsigned fusedLineBits = 12;

/// A fused sum takes its transforms in turn, which pays only if its blocks fill the card about
/// twice.
inline constexpr uint32_t leastFusedBlocks = 600;

/// A job's terms lie in shared memory, and with more a multiprocessor would hold a block less.
inline constexpr uint32_t mostFusedTerms = 48;

/// scale * a(X^galois) * b[j], as in `SharedTerm`, but the scale is times 2^32.
struct alignas(16) FusedTerm {
  Row a;
  uint32_t galois;
  Factor<> scale;
  Row b[2];
  /// An automorphism moves whole lines. Hexadecimal digit k says where line k of `a` goes. Of four
  /// lines, X -> X^5 swaps 0 with 1 and 2 with 3, which is 0x2301.
  uint64_t destinations;
};

/// In its first `pending` terms, of which there is at least one, `a` is still to be transformed.
struct FusedJob : SharedDotJob {
  uint32_t pending;
};

/// The sums that have taken transforms, by the number of the step that they come from.
using FusedSums = std::map<size_t, Step>;

/// Takes those sums and their transforms out of the steps, wherever a step has `fewestJobs` of
/// them. The schedule has been through `shareTerms`, and its rows have 2^bits words.
FusedSums fuseTransforms(Schedule &schedule, std::span<const uint32_t> primes, unsigned bits,
                         const std::vector<bool> &isTemporary, uint32_t fewestJobs);

} // namespace ringsmith::cuda
