// The numbers that decide how precise a bootstrap is.

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace ringsmith::bootstrap {

/// The sine comes from a fit of the cosine of a fraction of its angle, which is then doubled.
struct Sine {
  /// Of cos(2 pi reach u / 2^doublings) on [-1, 1], in the Chebyshev basis.
  std::vector<double> coefficients = {};
  unsigned doublings = 0;
  /// The periods on either side of the cosine's peak that the fit covers.
  double reach = 0;
  /// After the last doubling.
  double error = 0;
};

struct Recipe {
  /// No slot is larger.
  double bound;
  /// Of the sine, in the slots' units.
  double period;
  /// By how much a second pass magnifies the error of the first, or 1 if there is none.
  double magnification;
  /// Of the sparse secret.
  uint32_t weight;
  Sine sine;
};

/// The sparse secret's weight: the least for which the table leaves room for a key.
uint32_t weightFor(uint32_t degree, unsigned security);

/// The fastest recipe whose sine leaves half of `allowed` to noise, for slots up to `bound`; or
/// nothing, if none is that precise. The sine rises up to `reach`, which slots may have if they
/// break an assumption.
std::optional<Recipe> chooseRecipe(double bound, double reach, double allowed, uint32_t weight);

} // namespace ringsmith::bootstrap
