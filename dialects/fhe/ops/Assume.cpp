// fhe.assume.

#include "dialects/fhe/ops/Common.h"

using namespace mlir;

namespace ringsmith::fhe {

/// Rounding that is this far under what a cut allows fits is lost in calibration's safety factor.
static constexpr double roundingsInAllowed = 8;

/// `x` within `promise`, and within the `margin` beside it that a witness may miss.
static Range narrowed(Range x, const Range &promise, double margin) {
  const long double low = std::max(x.low, promise.low), high = std::min(x.high, promise.high);
  const long double unnoticed = margin * std::max(high - low, 0.0L) / 2;
  const bool isNegligible = margin <= AssumeOp::negligibleMargin;
  // A value just outside stands for one just inside, and its true result lies as far off.
  if (isNegligible && (x.low < low || high < x.high) && unnoticed > 0) {
    x.error += static_cast<double>(2 * unnoticed);
    x.relative = INFINITY;
  }
  const long double reach = x.error + (isNegligible ? 0 : unnoticed);
  x.low = std::clamp(x.low, promise.low - reach, promise.high + reach);
  x.high = std::clamp(x.high, promise.low - reach, promise.high + reach);
  return x;
}

/// What is computed may be off by all that `cut` allows. But a root must not see it below 0, so a
/// range that starts above 0 stays there, unless the value `dips`.
static Range afterCut(Range x, AssumeOp cut, bool dips) {
  const double allowed = *cut.getAllowed();
  x.low = x.low < 0 || dips ? x.low - allowed : std::max(x.low - allowed, x.low / 2);
  x.high += allowed;
  x.error = x.error < cut.getAllowedToFits() / roundingsInAllowed ? 0 : x.error;
  x.whole = false;
  return x;
}

LogicalResult AssumeOp::verify() {
  for (const ElementsAttr end : {getLow(), getHigh()}) {
    if (!broadcasts(end.getShapedType().getShape(), shapeOf(getInput())))
      return emitOpError("has a range that does not broadcast to its operand");
    if (failed(verifyNumbers(*this, end)))
      return failure();
  }
  if (getNoise() && (!getAllowed() || getAllowedToFits() <= 0))
    return emitOpError("needs to allow more than its noise");
  return verifyElementwise(*this);
}

// No modular result depends on a range.
OpFoldResult AssumeOp::fold(FoldAdaptor /*adaptor*/) {
  return arithmeticOf(*this).modulus != 0 && getInput().getType() == getType() ? getInput()
                                                                               : Value();
}

Table<Range> AssumeOp::getPromise() { return between(getLow(), getHigh()); }

double AssumeOp::getAllowedToNoise() { return getNoise().value_or(*getAllowed() / 2); }

double AssumeOp::getAllowedToFits() { return *getAllowed() - getAllowedToNoise(); }

void AssumeOp::setPromise(const Table<Range> &ends) {
  const auto attribute = [&](long double Range::*end) {
    Table<Scalar> table = ends.map([&](const Range &x) { return Scalar(x.*end); });
    table.compact();
    return toAttribute(getContext(), table.shape, table.data, false);
  };
  setLowAttr(attribute(&Range::low));
  setHighAttr(attribute(&Range::high));
}

bool AssumeOp::narrows(const Table<Range> &inputs) {
  if (getUnused())
    return false;
  if (getWorth()) {
    const Range x = hull(inputs).asReal(), promise = hull(getPromise());
    return x.high - x.low > *getWorth() * (promise.high - promise.low) ||
           (promise.leastMagnitude() > 0 && x.leastMagnitude() == 0 &&
            llvm::any_of(getResult().getUsers(), llvm::IsaPred<ApproximateOp>));
  }
  const auto passes = [](const Range &x, const Range &promise) {
    return Range{x.asReal().low - promise.low, x.asReal().high - promise.high};
  };
  const Range furthest = hull(zipTables(inputs, getPromise(), passes));
  return furthest.low < 0 || furthest.high > 0;
}

FailureOr<Table<Range>> AssumeOp::inferRange(const Ranges &ranges) {
  const Table<Range> &inputs = ranges.at(getInput());
  const double margin = getMargin().value_or(0);
  const bool isUsed = narrows(inputs), isCut = getAllowed() > 0.0;
  // A ReLU does dip below 0. Before a root there is a second cut, and it may then dip very little.
  const bool dips = getInput().getDefiningOp<MaximumOp>() &&
                    llvm::none_of(getResult().getUsers(), llvm::IsaPred<AssumeOp, ApproximateOp>);
  bool possible = true;
  Table<Range> result =
      zipTables(inputs, getPromise(), [&](const Range &input, const Range &promise) {
        Range x = input.asReal();
        const long double slack = x.error + 1e-15L * x.magnitude();
        if (possible && (x.high + slack < promise.low || promise.high + slack < x.low)) {
          possible = getAllowed().has_value();
          if (possible)
            return x;
          mlir::emitError(getLoc()) << "this assumption can never hold: the value lies in "
                                    << x.text() << ", outside " << promise.text();
        }
        if (isUsed)
          x = narrowed(x, promise, margin);
        return isCut ? afterCut(x, *this, dips) : x;
      });
  if (!possible)
    return failure();
  return result;
}

void AssumeOp::carryErrors(Gains &gains) {
  if (!getAllowed())
    gains.carryBySlopes(getInput(), withUnitError(gains.ranges.at(getInput())));
}

void AssumeOp::describeInClear(clear::Instruction &instruction) {
  instruction.kind = clear::Instruction::Kind::Assume;
  instruction.arrays = {clearArrayOf(*this, getLow()), clearArrayOf(*this, getHigh())};
  instruction.text = placeOf(*this);
}

} // namespace ringsmith::fhe
