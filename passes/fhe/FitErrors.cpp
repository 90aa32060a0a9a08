#include "passes/fhe/FitErrors.h"

using namespace mlir;

namespace ringsmith::fhe {

FitErrors::FitErrors(rs::CircuitOp circuit, const Ranges &ranges, Fitter &fitter)
    : ranges(ranges), fitter(fitter) {
  for (const ApproximateOp op : rs::opsOf<ApproximateOp>(circuit))
    if (needsFit(op))
      accounts.insert({op, pinnedAccount + 1 + accounts.size()});
  for (OrderOpInterface op : rs::opsOf<OrderOpInterface>(circuit))
    if (auto maximum = dyn_cast<MaximumOp>(*op);
        isSecret(op->getResult(0)) && !(maximum && maximum.getRough()))
      corners.insert({op, pinnedAccount + 1 + accounts.size() + corners.size()});
}

double FitErrors::errorOf(Operation *corner) const {
  // A larger error would save next to nothing, and widen all later ranges.
  constexpr long double largestShare = 0x1p-6L;
  const Range x = hull(ranges.at(corner->getResult(0))).asReal();
  return static_cast<double>(std::min(allowed.at(corners.lookup(corner)),
                                      largestShare * (x.high > x.low ? x.high - x.low : 1)));
}

std::optional<rs::ErrorTerms> FitErrors::describe(Value value, const rs::Errors &errors) const {
  Gains gains(value, ranges, errors);
  Operation *op = value.getDefiningOp();
  if (auto function = dyn_cast<ApproximateOp>(op); function && needsFit(function))
    failed = failed || mlir::failed(describeFit(function, gains));
  else if (corners.contains(op) ||
           llvm::any_of(op->getOperands(), [&](Value operand) { return gains.errs(operand); }))
    cast<ArrayOpInterface>(op).carryErrors(gains);
  if (corners.contains(op)) {
    const long double error = allowed.empty() ? nominalError : errorOf(op);
    for (size_t row = 0; row < gains.terms.rows; ++row)
      gains.terms.add(row, corners.lookup(op), error);
  }
  return gains.terms.rows > 0 ? std::optional(std::move(gains.terms)) : std::nullopt;
}

rs::ErrorTerms FitErrors::describeCopy(Value from, Value to, const rs::Errors &errors) const {
  Gains gains(to, ranges, errors);
  gains.carryBySlopes(from, withUnitError(ranges.at(from)));
  return std::move(gains.terms);
}

// |p(x') - f(x)| <= |p(x') - f(x')| + |f(x') - f(x)|: the fit's own error, and f's slope times that
// of its input.
LogicalResult FitErrors::describeFit(ApproximateOp op, Gains &gains) const {
  Table<Range> inputs = gains.widened(op.getInput()).map([](const Range &x) { return x.asReal(); });
  const FailureOr<Table<Range>> image = fitter.image(op, withUnitError(inputs));
  if (mlir::failed(image))
    return failure();
  Table<Range> slopes = *image;

  long double error = nominalError;
  if (op.getDegree() || !allowed.empty()) {
    const long double wanted = op.getDegree() ? 0 : allowed.at(accounts.lookup(op));
    const FailureOr<Fit> fit = fitter.fit(op, hull(inputs), static_cast<double>(wanted));
    if (mlir::failed(fit))
      return failure();
    fits[op] = *fit;
    error = op.getDegree() ? error : fit->series.error;
  }
  // Where the polynomial is the reference, its own slope counts too.
  if (op.getDegree()) {
    const auto [factor, offset] = fits.at(op).mapToUnit();
    inputs = withUnitError(inputs).map(
        [&](const Range &x) { return x * Range::of(factor) + Range::of(offset); });
    slopes = zipTables(slopes, fits.at(op).polynomial().image(inputs),
                       [](const Range &a, const Range &b) { return hull(a, b); });
  }

  gains.carryBySlopes(op.getInput(), slopes);
  for (size_t row = 0; row < gains.terms.rows; ++row) {
    gains.terms.add(row, accounts.lookup(op), error);
    gains.terms.add(row, pinnedAccount, op.getDegree() ? fits.at(op).series.error : 0);
  }
  return success();
}

} // namespace ringsmith::fhe
