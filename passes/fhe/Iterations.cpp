// Goldschmidt's iterations. A value t, in [l, h], is driven to 1 by factors f = c - t, and r takes
// the same factors:
//
//   for 1 / x        t <- t f,     r <- r f,    c = l + h
//   for 1 / sqrt x   t <- t f^2,   r <- r f,    c = l + h + sqrt(l h)
//
// Each c makes both ends of the range fare alike. For a reciprocal, [1, 100] becomes [100, 2550]:
// the ratio of the ends falls to a quarter, and for a root to 4 / 27. No step scales t, since that
// would take a level. It is scaled once, at the start, so that it ends at 1.

#include "passes/fhe/Iterations.h"

#include "passes/fhe/Columns.h"

using namespace mlir;

namespace ringsmith::fhe {
namespace {

struct Interval {
  long double constant(bool isRoot) const {
    return low + high + (isRoot ? std::sqrt(low * high) : 0);
  }
  Interval next(bool isRoot) const {
    const long double c = constant(isRoot);
    return isRoot ? Interval{low * (c - low) * (c - low), 4 * c * c * c / 27}
                  : Interval{low * high, c * c / 4};
  }

  long double low, high;
};

/// The range of t before each step and after the last, which is within `share` of 1.
std::vector<Interval> intervalsFor(long double ratio, long double share, bool isRoot) {
  std::vector<long double> ratios{ratio};
  do {
    const Interval next = Interval{ratios.back(), 1}.next(isRoot);
    ratios.push_back(next.low / next.high);
  } while (1 - ratios.back() > share);
  std::vector<Interval> intervals{{ratios.back(), 1}};
  for (const long double own : llvm::drop_begin(llvm::reverse(ratios))) {
    const long double growth = intervals.back().high / Interval{own, 1}.next(isRoot).high;
    const long double high = isRoot ? std::cbrt(growth) : std::sqrt(growth);
    intervals.push_back({own * high, high});
  }
  std::ranges::reverse(intervals);
  return intervals;
}

long double shareOf(ApproximateOp op, const Range &x, double error) {
  const auto value = clear::builtinFunction(op.getFunction())->value;
  return error / 2 / std::max(std::abs(value(x.low)), std::abs(value(x.high)));
}

} // namespace

bool iterates(ApproximateOp op, const Range &x, double error) {
  // A reciprocal's iteration is no deeper than its polynomial, and has far fewer products. A root's
  // is half as deep again, so it waits until the polynomial is near the limit.
  constexpr double mostDegreeOfReciprocal = 255, mostDegreeOfRoot = 4095;
  // Each step rounds its constant to a double, and later steps magnify that by the ratio.
  constexpr long double leastRatioTimesShare = 0x1p-48L;
  const StringRef name = op.getFunction();
  if (op.getDegree() || !isSecret(op) || !llvm::is_contained({"reciprocal", "sqrt", "rsqrt"}, name))
    return false;
  const long double ratio = x.leastMagnitude() / x.magnitude();
  const long double share = shareOf(op, x, error);
  if (!(ratio * std::min(share, 1.0L) >= leastRatioTimesShare))
    return false;
  // A root's coefficients fall as 1 / n^2 however near 0 its range starts.
  long double degree = std::log(1 / share) / (2 * std::sqrt(ratio));
  if (name == "sqrt")
    degree = std::min(degree, 0.07L / share);
  return degree > (name == "reciprocal" ? mostDegreeOfReciprocal : mostDegreeOfRoot);
}

std::pair<Value, double> buildIteration(ApproximateOp op, const Range &x, double error) {
  const bool isRoot = op.getFunction() != "reciprocal", timesX = op.getFunction() == "sqrt";
  const std::vector<Interval> intervals =
      intervalsFor(x.leastMagnitude() / x.magnitude(), shareOf(op, x, error), isRoot);
  const long double scale = intervals.front().high / (x.high > 0 ? x.high : x.low);

  Builder builder(op);

  const auto rounded = [](long double y) { return Scalar(static_cast<double>(y)); };
  Value t = buildAffine(builder, op.getInput(), rounded(scale), 0);
  Value r = timesX ? builder.affine(t, rounded(1 / std::sqrt(scale))) : nullptr;
  for (auto [own, next] : llvm::zip(intervals, llvm::drop_begin(intervals))) {
    const long double c = own.constant(isRoot);
    const Value f = builder.affine(t, -1, rounded(c));
    r = r ? builder.multiply(r, f) : builder.affine(f, rounded(isRoot ? std::sqrt(scale) : scale));
    if (timesX)
      r = builder.within(r, 0, std::sqrt(next.high * x.high));
    // About the middle m of its range, the analyses see the true slope of the step. With w = t - m,
    // it is (m + w) (c - m - w)^2 for a root.
    const long double m = isRoot ? own.high / 2 : c / 2, e = c - m;
    const Value w = builder.affine(t, 1, rounded(-m));
    t = isRoot ? builder.polynomial(w, {{m * e * e, e * e - 2 * m * e, m - 2 * e, 1}})
               : builder.affine(builder.multiply(w, w), -1, rounded(m * m));
    t = builder.within(t, next.low, next.high);
  }
  return {r, std::pow(isRoot ? 3 : 2, intervals.size() - 1)};
}

} // namespace ringsmith::fhe
