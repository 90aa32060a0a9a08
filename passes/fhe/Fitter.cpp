#include "passes/fhe/Fitter.h"

#include "dialects/fhe/PatersonStockmeyer.h"
#include "passes/analysis/RangeAnalysis.h"
#include "passes/fhe/Iterations.h"

using namespace mlir;

namespace ringsmith::fhe {
namespace {

constexpr size_t fewestCells = size_t{1} << 13;
constexpr size_t mostCells = size_t{1} << 17;
constexpr size_t maxDegree = mostCells / cellsPerDegree - 1;

size_t cellsFor(size_t degree) {
  return std::max<size_t>(fewestCells, llvm::NextPowerOf2(degree) * cellsPerDegree);
}

Fit fitOver(const Range &x, ChebyshevFit series) {
  return {static_cast<double>(x.low), static_cast<double>(x.high), std::move(series)};
}

} // namespace

std::pair<double, double> Fit::mapToUnit() const {
  const double width = high - low;
  return width > 0 ? std::pair(2 / width, -(high + low) / width) : std::pair(1.0, -low);
}

Polynomial Fit::polynomial() const {
  return {{series.coefficients.begin(), series.coefficients.end()}, /*chebyshev=*/true};
}

const Profile *Fitter::sample(ApproximateOp op, const Range &x, size_t cells) {
  const auto low = static_cast<double>(x.low);
  const auto high = static_cast<double>(x.high);
  Profile &profile = profiles[{op.getFunction(), low, high, cells}];
  if (profile.points.empty()) {
    profile.points = chebyshevGrid(low, high, cells);
    if (const clear::Function *function = clear::builtinFunction(op.getFunction()))
      llvm::transform(profile.points, std::back_inserter(profile.values), function->value);
    else if (sampler)
      profile.values = sampler(op.getFunction(), profile.points);
  }
  if (profile.values.size() != profile.points.size()) {
    emitError(op.getLoc(), "this function could not be sampled");
    return nullptr;
  }
  for (auto [point, value] : llvm::zip(profile.points, profile.values))
    if (!(std::abs(value) < 1e300)) {
      emitError(op.getLoc()) << "this function gives " << brief(value) << " at " << brief(point)
                             << ", and its input may lie anywhere in " << x.text()
                             << "; narrow that range, or promise a tighter one with rs.assume";
      return nullptr;
    }
  return &profile;
}

FailureOr<Table<Range>> Fitter::image(ApproximateOp op, const Table<Range> &given) {
  const Table<Range> inputs = given.map([](const Range &x) { return x.asReal(); });
  const Range x = hull(inputs);
  const Profile *profile = succeeded(op.checkDomain(x)) ? sample(op, x, fewestCells) : nullptr;
  if (!profile)
    return failure();
  // The grid's points, and the map to [-1, 1], are rounded in proportion to the input's size.
  const auto rounding = static_cast<double>(4 * doublePrecision * x.magnitude());
  const Table<Range> rounded = inputs.map([&](Range input) {
    input.error += rounding;
    return input;
  });
  // A pole may lie nearer to the range than the grid is fine.
  if (op.getFunction() == "reciprocal" || op.getFunction() == "rsqrt")
    return op.inferRange({{op.getInput(), rounded}});
  return profile->image(rounded);
}

FailureOr<Ranges> Fitter::exactRanges(rs::CircuitOp circuit) {
  return inferRanges(circuit, [&](ApproximateOp op, const Ranges &known) {
    return clear::builtinFunction(op.getFunction()) ? op.inferRange(known)
                                                    : image(op, known.at(op.getInput()));
  });
}

const std::optional<ChebyshevFit> &Fitter::fitOn(const Profile &profile, double error) {
  auto [known, isNew] = polynomials.try_emplace({&profile, error});
  if (isNew)
    known->second = fitToError(profile.values, error);
  return known->second;
}

FailureOr<Fit> Fitter::fit(ApproximateOp op, const Range &x, double error) {
  if (op.getDegree())
    return fitAtDegree(op, x);
  if (iterates(op, x, error))
    return Fit{static_cast<double>(x.low), static_cast<double>(x.high), {{}, error}, true};
  for (size_t cells = fewestCells; cells <= mostCells; cells *= 4) {
    const Profile *profile = sample(op, x, cells);
    if (!profile)
      return failure();
    // An error as large as the function serves nothing, and would widen later fits.
    const auto [least, greatest] = std::ranges::minmax(profile->values);
    error = std::min(error, std::max(greatest - least, 1e-9 * std::abs(least)));
    if (const std::optional<ChebyshevFit> &found = fitOn(*profile, error))
      return centredIfCheaper(op, error, fitOver(x, *found));
  }
  InFlightDiagnostic diagnostic = emitError(op.getLoc())
                                  << "no polynomial of degree up to " << maxDegree
                                  << " follows this function to within " << brief(error) << " on "
                                  << x.text();
  diagnostic.attachNote() << "it may have a pole, a jump or a corner there, or values too large "
                             "for that error; narrow the range, with rs.assume if need be, or "
                             "loosen tolerance=";
  return diagnostic;
}

FailureOr<Fit> Fitter::fitAtDegree(ApproximateOp op, const Range &x) {
  const uint64_t degree = *op.getDegree();
  if (degree > maxDegree)
    return emitError(op.getLoc()) << "degree=" << degree << " is above the limit of " << maxDegree;
  const Profile *profile = sample(op, x, cellsFor(degree));
  if (!profile)
    return failure();
  return fitOver(x, fitToDegree(profile->values, degree));
}

// Around 0, every other coefficient of sigmoid and tanh vanishes, which may be worth a wider fit.
Fit Fitter::centredIfCheaper(ApproximateOp op, double error, Fit fit) {
  // The degree grows with the width, so a narrower fit than this would gain too many coefficients.
  constexpr double leastShare = 0.7;
  const double reach = std::max(-fit.low, fit.high);
  if ((op.getFunction() != "sigmoid" && op.getFunction() != "tanh") ||
      fit.high - fit.low < 2 * leastShare * reach)
    return fit;
  const size_t cells = cellsFor(fit.series.coefficients.size() * 3 / 2);
  const std::optional<ChebyshevFit> &series = fitOn(*sample(op, {-reach, reach}, cells), error);
  if (!series)
    return fit;
  const Fit centred{-reach, reach, *series};
  const auto cost = [](const Fit &candidate) {
    const Evaluation plan =
        chooseEvaluation(candidate.polynomial().coefficients, /*chebyshev=*/true);
    return std::pair(plan.depth, plan.cost);
  };
  return cost(centred) < cost(fit) ? centred : fit;
}

} // namespace ringsmith::fhe
