// What the error analysis knows of arrays: the errors that fits make, and how ops carry them.

#pragma once

#include "passes/analysis/ErrorAnalysis.h"
#include "passes/fhe/Fitter.h"

namespace ringsmith::fhe {

/// The host computes the other functions itself.
inline bool needsFit(ApproximateOp op) {
  return isSecret(op) || op.getDegree() || !clear::builtinFunction(op.getFunction());
}

/// A function is fitted when the analysis reaches it, since only then is it known how far the fits
/// before it have widened its input's range.
class FitErrors : public ErrorModel {
public:
  /// With `degree=` the polynomial is the reference. So its distance from the function does not
  /// count against the tolerance, though it widens later ranges like any other error.
  static constexpr rs::Account pinnedAccount = 1;
  /// The error that stands in for a fit that is yet to be made: too small to widen anything.
  static constexpr long double nominalError = 0x1p-200L;

  FitErrors(rs::CircuitOp circuit, const Ranges &ranges, Fitter &fitter);

  std::optional<rs::ErrorTerms> describe(mlir::Value value,
                                         const rs::Errors &errors) const override;
  rs::ErrorTerms describeCopy(mlir::Value from, mlir::Value to,
                              const rs::Errors &errors) const override;

  /// How far one of the `corners` may err. It spends all of that.
  double errorOf(mlir::Operation *corner) const;

  /// One for each function that needs a fit.
  llvm::MapVector<ApproximateOp, rs::Account> accounts;
  /// One for each secret comparison and maximum, but for a rough one, whose range holds its error.
  llvm::MapVector<mlir::Operation *, rs::Account> corners;
  /// How far each fit may err. While this is empty, the fits have the nominal error.
  Ledger allowed;
  /// What the latest analysis has made, unless it has `failed` with an error.
  mutable llvm::DenseMap<mlir::Operation *, Fit> fits;
  mutable bool failed = false;

private:
  mlir::LogicalResult describeFit(ApproximateOp op, Gains &gains) const;

  const Ranges &ranges;
  Fitter &fitter;
};

} // namespace ringsmith::fhe
