// Polynomials of least degree that follow a sampled function.

#pragma once

#include <optional>
#include <span>
#include <vector>

namespace ringsmith::fhe {

/// A grid shows a polynomial's largest error to within 2% if it has this many cells a degree.
inline constexpr size_t cellsPerDegree = 16;

struct ChebyshevFit {
  /// In the Chebyshev basis on [-1, 1], lowest degree first.
  std::vector<double> coefficients;
  /// The largest difference from the function.
  double error = 0;
};

/// `samples` are a function's values on `chebyshevGrid`, whose cells number a power of two.
ChebyshevFit fitToDegree(std::span<const double> samples, size_t degree);

/// Gives nothing if the degree that `error` needs is too high for this grid.
std::optional<ChebyshevFit> fitToError(std::span<const double> samples, double error);

} // namespace ringsmith::fhe
