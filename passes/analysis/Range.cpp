#include "passes/analysis/Range.h"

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
  return x.imag() == 0 ? Range{x.real(), x.real()} : Range{0, 0, std::abs(x)};
}

std::string Range::text() const { return "[" + brief(low) + ", " + brief(high) + "]"; }

Range operator+(const Range &a, const Range &b) {
  return roundOutward(
      {a.low + b.low, a.high + b.high, a.radius + b.radius, a.error + b.error, a.drift + b.drift});
}

Range operator*(const Range &a, const Range &b) {
  const auto [low, high] =
      std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  // a'b' - ab = a'(b' - b) + b(a' - a)
  const auto moved = [&](double byA, double byB) {
    return static_cast<double>(a.magnitude() * byB + b.magnitude() * byA);
  };
  return roundOutward({low, high, a.magnitude() * b.radius + std::max(-b.low, b.high) * a.radius,
                       moved(a.error, b.error), moved(a.drift, b.drift)});
}

Range power(const Range &x, unsigned exponent) {
  if (exponent <= 1)
    return exponent == 0 ? Range::of(1) : x;
  if (exponent % 2 == 1)
    return x * power(x, exponent - 1);
  const Range root = power(x, exponent / 2);
  return root.radius == 0 ? squaredMagnitude(root) : root * root;
}

Range squaredMagnitude(const Range &x) {
  const Range modulus{x.leastMagnitude(), x.magnitude(), 0, x.error, x.drift};
  return modulus * modulus;
}

Range hull(const Range &a, const Range &b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high), std::max(a.radius, b.radius),
          std::max(a.error, b.error), std::max(a.drift, b.drift)};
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
