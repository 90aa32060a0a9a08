// What is known of one number.

#pragma once

#include "dialects/fhe/Arithmetic.h"

#include <string>

namespace ringsmith::fhe {

/// A number within `radius`, in the complex plane, of the interval [low, high]. Sums and products
/// of whole numbers are exact below 2^64, and are rounded outward beyond.
struct Range {
  static Range of(Scalar x);
  static Range ofRounded(Rounded x);

  long double magnitude() const { return std::max(-low, high) + radius; }
  long double leastMagnitude() const { return std::max({low - radius, -high - radius, 0.0L}); }
  /// The range of a number that is known to be real.
  Range asReal() const { return {low - radius, high + radius, 0, error, relative, whole}; }
  /// The range of a number that may be `distance` away from this one.
  Range widened(long double distance) const;
  /// A bound on `error` as a share of the number, or infinity.
  double relativeError() const;
  /// The range once the host has rounded the number, by at most `precision` of its size.
  Range rounded(long double precision = extendedPrecision) const;
  /// As "[low, high]", for messages.
  std::string text() const;

  bool operator==(const Range &) const = default;

  long double low = 0, high = 0, radius = 0;
  /// How far rounding, in the compiler and on the host, may move the number. The errors that the
  /// compiler can choose, those of fits and of noise, are the error analysis's.
  double error = 0;
  /// Where nothing has cancelled, `error` is also at most this share of the number. That keeps
  /// log(t / 3) precise for a tiny t.
  double relative = INFINITY;
  bool whole = false;
};

Range operator+(const Range &a, const Range &b);
Range operator-(const Range &a, const Range &b);
Range operator*(const Range &a, const Range &b);
Range power(const Range &x, unsigned exponent);
/// Of x times its conjugate.
Range squaredMagnitude(const Range &x);
Range hull(const Range &a, const Range &b);
Range hull(const Table<Range> &ranges);

/// A number with four significant digits, for messages.
std::string brief(long double x);

} // namespace ringsmith::fhe
