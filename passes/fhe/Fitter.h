// Fits one function at a time: samples it, bounds it, and finds its polynomial.

#pragma once

#include "passes/fhe/Chebyshev.h"
#include "passes/fhe/Passes.h"

#include <map>

namespace ringsmith::fhe {

/// A polynomial that follows a function on [low, high].
struct Fit {
  /// The factor and offset that take the interval to [-1, 1].
  std::pair<double, double> mapToUnit() const;
  Polynomial polynomial() const;

  double low = 0, high = 0;
  ChebyshevFit series;
  /// If so, `series` has only its error.
  bool isIterated = false;
};

/// Remembers its samples and its fits. Each method fails with an error at the op.
class Fitter {
public:
  explicit Fitter(const Sampler &sampler) : sampler(sampler) {}

  /// The ranges of the exact function. Their errors are the inputs' times its slope.
  mlir::FailureOr<Table<Range>> image(ApproximateOp op, const Table<Range> &inputs);

  /// The ranges of a circuit whose functions are all exact. A built-in one is bounded by its ends.
  mlir::FailureOr<Ranges> exactRanges(rs::CircuitOp circuit);

  /// The cheapest fit on `x` within `error`, or that of the op's own degree.
  mlir::FailureOr<Fit> fit(ApproximateOp op, const Range &x, double error);

private:
  /// The function on a grid over `x`, or null.
  const Profile *sample(ApproximateOp op, const Range &x, size_t cells);
  const std::optional<ChebyshevFit> &fitOn(const Profile &profile, double error);
  mlir::FailureOr<Fit> fitAtDegree(ApproximateOp op, const Range &x);
  Fit centredIfCheaper(ApproximateOp op, double error, Fit fit);

  const Sampler &sampler;
  std::map<std::tuple<llvm::StringRef, double, double, size_t>, Profile> profiles;
  std::map<std::pair<const Profile *, double>, std::optional<ChebyshevFit>> polynomials;
};

} // namespace ringsmith::fhe
