// The sign of a real number, as a chain of odd polynomials.
//
// Each is the minimax polynomial of its degree for the sign on [gap, 1], and so takes that interval
// to a narrower one. For a gap of 2^-8, one of degree 15 gives [0.05, 1], the next [0.5, 1], and
// the third 1 within 1e-4. Inside its gap each one only rises, so a number that is too near 0 gives
// something between -1 and 1.

#pragma once

#include "dialects/fhe/Profile.h"

#include <optional>

namespace ringsmith::fhe {

struct SignStage {
  /// In the Chebyshev basis. Except in the last stage it gives half of the next one's input, which
  /// `fhe.settle` doubles.
  Polynomial polynomial;
  /// Its input lies in [-1, 1], and counts where its magnitude is at least this.
  long double gap = 0;
  /// The noise that its result may take, which the next stage has been made to bear.
  double allowed = 0;
};

struct SignChain {
  size_t degree() const;

  std::vector<SignStage> stages;
  /// From the sign, outside the gap.
  long double error = 1;
  /// In products, with `productsPerLevel`.
  unsigned cost = 0;
};

/// A level lengthens all that comes before it, or brings a bootstrap nearer.
inline constexpr unsigned productsPerLevel = 4;

/// The cheapest chain within `error` of the sign outside `gap`; none, if doubles are too coarse.
const std::optional<SignChain> &signChain(double gap, double error);

/// The cheapest chain s for which x (1 + s(x)) / 2 is within `error` of max(x, 0) on [-1, 1].
std::optional<SignChain> cornerChain(double error);

} // namespace ringsmith::fhe
