// Bounds a function as a whole, by its values and slopes on a dense grid. Intervals through the
// steps that compute a polynomial would be far too wide.

#pragma once

#include "dialects/fhe/Range.h"

namespace ringsmith::fhe {

/// The `cells` + 1 extrema of a Chebyshev polynomial on [low, high], ascending.
std::vector<double> chebyshevGrid(double low, double high, size_t cells);

/// A real function's values at ascending points.
struct Profile {
  /// The function's ranges on `inputs`, which the points must span. Errors grow by its slope.
  Table<Range> image(const Table<Range> &inputs) const;

  std::vector<double> points, values;
};

struct Polynomial {
  /// Its ranges on `inputs`. If `whole`, they come from exact integer intervals, and from no grid.
  Table<Range> image(const Table<Range> &inputs, bool whole = false) const;

  /// Lowest power first.
  std::vector<Scalar> coefficients;
  /// In this basis, its inputs are known to lie in [-1, 1].
  bool chebyshev = false;
};

} // namespace ringsmith::fhe
