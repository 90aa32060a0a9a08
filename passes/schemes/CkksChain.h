// Picks the primes of a CKKS chain, given the scale that each level needs.

#pragma once

#include "passes/schemes/Scheme.h"

namespace ringsmith {

/// A chain whose level l has a scale of about `scaleBits[l]` bits or more, over a base of
/// `baseBits`; or nothing, if windows are asked for and would gain nothing.
std::optional<Chain> climb(llvm::ArrayRef<double> scaleBits, double baseBits,
                           const ChainRequest &request, PrimePool &pool,
                           std::optional<double> baseScale = {});

} // namespace ringsmith
