// fhe.approximate, where the host computes a built-in function. `fhe-fit-functions` has the rest.

#include "dialects/fhe/ops/Common.h"

using namespace mlir;

namespace ringsmith::fhe {
namespace {

/// A built-in function is steepest at an end of `x`, or at 0.
long double steepestSlope(const clear::Function &function, const Range &x) {
  const auto slope = function.steepness;
  return std::max({slope(x.low), slope(x.high), slope(std::clamp(0.0L, x.low, x.high))});
}

/// It is monotone on any interval of its domain.
Range imageOf(const clear::Function &function, const Range &x) {
  Range y = hull(Range::of(function.value(x.low)), Range::of(function.value(x.high)));
  y.whole = false;
  y.error = x.error == 0 ? 0 : static_cast<double>(x.error * steepestSlope(function, x));
  y.relative = INFINITY;
  if (function.name == "sqrt")
    y.error = std::min(y.error, std::sqrt(x.error));
  if (function.name == "log") {
    y.error = std::min(y.error, x.relativeError());
  } else if (llvm::is_contained({"sqrt", "rsqrt", "reciprocal"}, function.name)) {
    y.relative = x.relativeError();
    y.error = std::fmin(y.error, y.relative * static_cast<double>(y.magnitude()));
  } else if (function.name == "exp" || function.name == "sigmoid") {
    y.relative = x.error;
  }
  // The C library's functions are right to a few units in the last place.
  return y.rounded(8 * extendedPrecision);
}

} // namespace

LogicalResult ApproximateOp::verify() {
  if (getDegree() && getDegreeAttr().getInt() < 0)
    return emitOpError("cannot have a negative degree");
  return verifyElementwise(*this);
}

LogicalResult ApproximateOp::checkDomain(const Range &x) {
  const StringRef name = getFunction();
  const auto refuse = [&](const Twine &what) {
    InFlightDiagnostic error = mlir::emitError(getLoc()) << what << x.text();
    error.attachNote()
        << "narrow the ranges of the inputs, or promise a tighter one with rs.assume";
    return error;
  };
  if (name == "rsqrt" && x.low <= 0)
    return refuse("division has a pole at 0, and this divisor is the root of a value that may lie "
                  "anywhere in ");
  if (name == "reciprocal" && x.low <= 0 && 0 <= x.high)
    return refuse("division has a pole at 0, and this divisor may lie anywhere in ");
  if (name == "log" && x.low <= 0)
    return refuse(
        "log has a pole at 0 and needs a positive input, but this one may lie anywhere in ");
  if (name == "log1p" && x.low <= -1)
    return refuse("log1p has a pole at -1, and this input may lie anywhere in ");
  // What a fit or rounding has pushed below 0 counts as 0.
  if (name == "sqrt" && x.low < -2 * x.error - 1e-15 * std::abs(x.high))
    return refuse("sqrt needs an input of 0 or more, but this one may lie anywhere in ");
  return success();
}

// Its degree is not known yet. Most fits take this many levels, or one more or less.
unsigned ApproximateOp::getDepth() { return isSecret(*this) ? 5 : 0; }

FailureOr<Table<Range>> ApproximateOp::inferRange(const Ranges &ranges) {
  const clear::Function *function = clear::builtinFunction(getFunction());
  if (!function)
    return emitOpError("must be fitted first");
  const Table<Range> &inputs = ranges.at(getInput());
  if (llvm::any_of(inputs.data, [&](const Range &x) { return failed(checkDomain(x.asReal())); }))
    return failure();
  return inputs.map([&](const Range &x) { return imageOf(*function, x.asReal()); });
}

void ApproximateOp::carryErrors(Gains &gains) {
  const clear::Function &function = *clear::builtinFunction(getFunction());
  const Table<Range> inputs = gains.widened(getInput());
  gains.start(inputs.shape);
  forEachIndex(inputs.shape, [&](ArrayRef<int64_t> index) {
    // At 0 a root has no slope, but it never moves by more than the root of the error.
    if (function.name == "sqrt" && inputs[index].asReal().low <= 0)
      gains.terms.add(inputs.offset(index), rs::fixedAccount,
                      std::sqrt(gains.errorAt(getInput(), index)));
    else
      gains.carry(index, getInput(), index, steepestSlope(function, inputs[index].asReal()));
  });
}

void ApproximateOp::describeInClear(clear::Instruction &instruction) {
  instruction.kind = clear::Instruction::Kind::Function;
  instruction.text = getFunction();
}

} // namespace ringsmith::fhe
