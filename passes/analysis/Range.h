// What is known of one number.

#pragma once

#include "passes/analysis/Table.h"

#include <string>

namespace ringsmith::fhe {

/// A number within `radius`, in the complex plane, of the interval [low, high]. That holds both for
/// the number as the user defined it and as it is computed with fitted polynomials. Sums and
/// products of whole numbers are exact below 2^64, and are rounded outward beyond.
struct Range {
  static Range of(Scalar x);

  long double magnitude() const { return std::max(-low, high) + radius; }
  long double leastMagnitude() const { return std::max({low - radius, -high - radius, 0.0L}); }
  /// The range of a number that is known to be real.
  Range asReal() const { return {low - radius, high + radius, 0, error, drift}; }
  /// As "[low, high]", for messages.
  std::string text() const;

  bool operator==(const Range &) const = default;

  long double low = 0, high = 0, radius = 0;
  /// How far the fits may move the number: those that count against the tolerance, and all of them.
  double error = 0, drift = 0;
};

Range operator+(const Range &a, const Range &b);
Range operator*(const Range &a, const Range &b);
Range power(const Range &x, unsigned exponent);
/// Of x times its conjugate.
Range squaredMagnitude(const Range &x);
Range hull(const Range &a, const Range &b);
Range hull(const Table<Range> &ranges);

/// A number with four significant digits, for messages.
std::string brief(long double x);

} // namespace ringsmith::fhe
