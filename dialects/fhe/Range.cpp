#include "dialects/fhe/Range.h"

#include "llvm/Support/Format.h"

#include <numeric>

namespace ringsmith::fhe {

static Range roundOutward(Range x) {
  const auto slack = [](long double end) {
    return std::abs(end) < 0x1p64L ? 0 : std::abs(end) * 0x1p-62L;
  };
  x.low -= slack(x.low);
  x.high += slack(x.high);
  return x;
}

Range Range::of(Scalar x) {
  Range range = x.imag() == 0 ? Range{x.real(), x.real()} : Range{0, 0, std::abs(x)};
  range.whole = isWhole(x);
  return range;
}

Range Range::ofRounded(Rounded x) {
  return x.error == 0 ? of(x.value) : of(x.value) + Range{-x.error, x.error, 0, x.error};
}

Range Range::widened(long double distance) const {
  Range x = *this;
  if (radius != 0) {
    x.radius += distance;
  } else {
    x.low -= distance;
    x.high += distance;
  }
  return x;
}

double Range::relativeError() const {
  return error == 0 ? 0 : std::min(relative, static_cast<double>(error / leastMagnitude()));
}

Range Range::rounded(long double precision) const {
  if (whole && magnitude() < 0x1p64L)
    return *this;
  // A complex product takes four real ones.
  precision *= radius != 0 ? 4 : 1;
  Range x = *this;
  x.relative = relativeError() + static_cast<double>(precision);
  x.error += static_cast<double>(precision * magnitude());
  return x;
}

std::string Range::text() const { return "[" + brief(low) + ", " + brief(high) + "]"; }

Range operator+(const Range &a, const Range &b) {
  const bool oneSign =
      a.radius + b.radius == 0 && (std::min(a.low, b.low) >= 0 || std::max(a.high, b.high) <= 0);
  return roundOutward({a.low + b.low, a.high + b.high, a.radius + b.radius, a.error + b.error,
                       oneSign ? std::max(a.relativeError(), b.relativeError()) : INFINITY,
                       a.whole && b.whole});
}

Range operator*(const Range &a, const Range &b) {
  const auto [low, high] =
      std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  // a'b' - ab = a'(b' - b) + b(a' - a)
  const auto moved = [&](double byA, double byB) {
    return static_cast<double>(a.magnitude() * byB + b.magnitude() * byA);
  };
  const double relative = a.relativeError() + b.relativeError();
  return roundOutward({low, high, a.magnitude() * b.radius + std::max(-b.low, b.high) * a.radius,
                       moved(a.error, b.error), relative * (1 + relative), a.whole && b.whole});
}

Range operator-(const Range &a, const Range &b) { return a + Range::of(-1) * b; }

Range power(const Range &x, unsigned exponent) {
  if (exponent <= 1)
    return exponent == 0 ? Range::of(1) : x;
  if (exponent % 2 == 1)
    return x * power(x, exponent - 1);
  const Range root = power(x, exponent / 2);
  return root.radius == 0 ? squaredMagnitude(root) : root * root;
}

Range squaredMagnitude(const Range &x) {
  const Range modulus{x.leastMagnitude(), x.magnitude(), 0, x.error, x.relative, x.whole};
  return modulus * modulus;
}

Range hull(const Range &a, const Range &b) {
  return {std::min(a.low, b.low),
          std::max(a.high, b.high),
          std::max(a.radius, b.radius),
          std::max(a.error, b.error),
          std::max(a.relativeError(), b.relativeError()),
          a.whole && b.whole};
}

Range hull(const Table<Range> &ranges) {
  return std::accumulate(ranges.data.begin(), ranges.data.end(), ranges.data.front(),
                         [](const Range &a, const Range &b) { return hull(a, b); });
}

std::string brief(long double x) {
  std::string text;
  llvm::raw_string_ostream(text) << llvm::format("%.4Lg", x + 0);
  return text;
}

} // namespace ringsmith::fhe
