#include "dialects/fhe/Profile.h"

#include <numbers>

namespace ringsmith::fhe {
namespace {

/// Elements are bounded one by one only while that takes fewer steps than this.
constexpr size_t maxSteps = size_t{1} << 25;

/// The range of `profile` on the cells that `x` touches.
Range enclose(const Profile &profile, const Range &x) {
  const std::vector<double> &points = profile.points;
  const std::vector<double> &values = profile.values;
  const size_t end = points.size() - 1;
  const size_t first =
      std::max<ptrdiff_t>(llvm::upper_bound(points, x.low) - points.begin(), 1) - 1;
  const size_t last = std::min<size_t>(llvm::lower_bound(points, x.high) - points.begin(), end);

  double low = INFINITY;
  double high = -INFINITY;
  double slope = 0;
  for (size_t i = std::min(first, last); i <= std::max(first, last); ++i) {
    const size_t before = i > 0 ? i - 1 : i;
    const size_t after = std::min(i + 1, end);
    const double rise = values[i] - values[before];
    const double next = values[after] - values[i];
    // A turning point lies between samples. A parabola passes them by an eighth of the larger step.
    const double margin = before < i && i < after && rise * next <= 0
                              ? std::max(std::abs(rise), std::abs(next)) / 2
                              : 0;
    low = std::min(low, values[i] - margin);
    high = std::max(high, values[i] + margin);
    if (points[i] > points[before])
      slope = std::max(slope, std::abs(rise) / (points[i] - points[before]));
    if (points[after] > points[i])
      slope = std::max(slope, std::abs(next) / (points[after] - points[i]));
  }
  // The steepest point also lies between samples.
  slope *= 1.02;
  return {low, high, 0, slope * x.error};
}

/// The real or imaginary part of `polynomial` on a grid over `x`, by Clenshaw's or Horner's rule.
Profile profileOf(const Polynomial &polynomial, const Range &x, bool imaginary) {
  const size_t cells = std::max<size_t>(1024, 16 * polynomial.coefficients.size());
  Profile profile{chebyshevGrid(static_cast<double>(x.low), static_cast<double>(x.high), cells),
                  std::vector<double>(cells + 1)};
  std::vector<double> earlier(cells + 1);
  for (size_t n = polynomial.coefficients.size(); n-- > 0;) {
    const Scalar coefficient = polynomial.coefficients[n];
    const auto c = static_cast<double>(imaginary ? coefficient.imag() : coefficient.real());
    const double twice = polynomial.chebyshev && n > 0 ? 2 : 1;
    for (size_t i = 0; i <= cells; ++i) {
      const double value = c + twice * profile.points[i] * profile.values[i] - earlier[i];
      earlier[i] = polynomial.chebyshev ? profile.values[i] : 0;
      profile.values[i] = value;
    }
  }
  return profile;
}

Range sumOfPowers(const Polynomial &polynomial, const Range &x) {
  Range sum;
  for (auto [exponent, coefficient] : llvm::enumerate(polynomial.coefficients))
    if (coefficient != Scalar(0))
      sum = sum + Range::of(coefficient) * power(x, exponent);
  return sum;
}

} // namespace

std::vector<double> chebyshevGrid(double low, double high, size_t cells) {
  std::vector<double> points(cells + 1);
  for (size_t i = 0; 2 * i <= cells; ++i) {
    const double sine =
        std::sin(std::numbers::pi / 2 * static_cast<double>(i) / static_cast<double>(cells));
    points[i] = low + (high - low) * sine * sine;
    points[cells - i] = high - (high - low) * sine * sine;
  }
  return points;
}

Table<Range> Profile::image(const Table<Range> &inputs) const {
  if (inputs.data.size() * points.size() > maxSteps)
    return Table<Range>::uniform(inputs.shape.size(), enclose(*this, hull(inputs)));
  return inputs.map([&](const Range &x) { return enclose(*this, x); });
}

Table<Range> Polynomial::image(const Table<Range> &inputs, bool whole) const {
  const bool complex = llvm::any_of(coefficients, [](Scalar c) { return c.imag() != 0; });
  if (chebyshev) {
    const Table<Range> clamped = inputs.map([](const Range &input) {
      Range x = input.asReal();
      x.low = std::clamp(x.low, -1.0L, 1.0L);
      x.high = std::clamp(x.high, -1.0L, 1.0L);
      return x;
    });
    Table<Range> real = profileOf(*this, hull(clamped), false).image(clamped);
    if (!complex)
      return real;
    return zipTables(real, profileOf(*this, hull(clamped), true).image(clamped),
                     [](const Range &a, const Range &b) { return a + Range::of({0, 1}) * b; });
  }

  Table<Range> termwise = inputs.map([&](const Range &x) { return sumOfPowers(*this, x); });
  const Range all = hull(inputs);
  long double largestSum = 0;
  for (const Scalar coefficient : llvm::reverse(coefficients))
    largestSum = largestSum * all.magnitude() + std::abs(coefficient);
  if (whole || complex || all.radius != 0 || !(largestSum < 1e300L))
    return termwise;
  const long double rounding =
      largestSum * 0x1p-51L * static_cast<long double>(coefficients.size());
  return zipTables(
      termwise, profileOf(*this, all, false).image(inputs), [&](const Range &a, const Range &b) {
        return Range{std::max(a.low, b.low - rounding), std::min(a.high, b.high + rounding), 0,
                     std::min(a.error, b.error)};
      });
}

} // namespace ringsmith::fhe
