// Replaces functions by polynomials that meet the tolerance.
//
// First, columns of very different ranges in a function's input are brought to one. Then:
//
// 1. Ranges are found with every function exact. They give each result's tolerance, half of which
//    the fits may spend, and, going backward, each fit's sensitivity.
// 2. Each fit gets an error inverse to its sensitivity. These shares are carried forward element by
//    element, and scaled so that the tightest result just spends its half.
// 3. Ranges are found again, and each function is fitted on the range of its input, which the fits
//    before it have widened. If that overspends, the shares shrink and this step repeats.
// 4. The polynomials go into the circuit, and what they leave of the tolerance goes to noise.

#include "passes/analysis/Sensitivity.h"
#include "passes/fhe/Chebyshev.h"
#include "passes/fhe/Columns.h"
#include "passes/fhe/Passes.h"
#include "passes/fhe/PatersonStockmeyer.h"
#include "runtime/clear/Instruction.h"

#include <map>

using namespace mlir;

namespace ringsmith::fhe {

#define GEN_PASS_DEF_FITFUNCTIONS
#include "passes/fhe/Passes.h.inc"

namespace {

constexpr size_t fewestCells = size_t{1} << 13;
constexpr size_t mostCells = size_t{1} << 17;
constexpr size_t maxDegree = mostCells / cellsPerDegree - 1;
constexpr int maxAttempts = 8;
constexpr double defaultTolerance = 1e-3;
/// Integers and bits are rounded on decryption.
constexpr double wholeTolerance = 0.25;

bool isComputedExactly(ApproximateOp op) {
  return !isSecret(op) && !op.getDegree() && clear::builtinFunction(op.getFunction());
}

size_t cellsFor(size_t degree) {
  return std::max<size_t>(fewestCells, llvm::NextPowerOf2(degree) * cellsPerDegree);
}

Series seriesOf(const ChebyshevFit &fit) {
  return {fit.coefficients.begin(), fit.coefficients.end()};
}

struct Fit {
  double low = 0, high = 0;
  ChebyshevFit polynomial;
};

class Fitting {
public:
  Fitting(func::FuncOp circuit, const Sampler &sampler) : circuit(circuit), sampler(sampler) {}

  LogicalResult run() {
    if (failed(align()) || failed(analyse(Stage::Exact)) || failed(findTolerances()))
      return failure();
    for (auto [result, tolerance] : llvm::zip(resultsOf(circuit), tolerances))
      if (failed(checkRounding(result, ranges[result], tolerance)))
        return failure();
    warnOfTaylorRanges();
    if (!circuit.getOps<ApproximateOp>().empty() && failed(fitAll()))
      return failure();
    warnOfPinnedDegrees();

    for (const size_t number : llvm::seq(tolerances.size())) {
      const Table<double> left =
          zipTables(tolerances[number], ranges[resultsOf(circuit)[number]],
                    [](double tolerance, const Range &x) { return tolerance - x.error; });
      circuit.setResultAttr(
          number, "fhe.noise_tolerance",
          FloatAttr::get(Float64Type::get(circuit.getContext()), *llvm::min_element(left.data)));
      recordLimits(number);
    }
    const SmallVector<AssumeOp> assumptions = opsOf<AssumeOp>(circuit);
    llvm::for_each(assumptions, [&](AssumeOp assume) { widen(assume); });
    SmallVector<Attribute> records;
    for (const ApproximateOp op : opsOf<ApproximateOp>(circuit))
      if (!isComputedExactly(op))
        records.push_back(substitute(op, !assumptions.empty()));
    circuit->getParentOp()->setAttr("fhe.fits", ArrayAttr::get(circuit.getContext(), records));
    tidy(circuit);
    return success();
  }

private:
  /// Functions are exact; or are charged their shares, but not yet fitted; or are fitted.
  enum class Stage : uint8_t { Exact, Charged, Fitted };

  LogicalResult analyse(Stage stage) {
    return ranges.run(circuit, [&](ApproximateOp op, const Table<Range> &inputs) {
      if (isComputedExactly(op))
        slopes[op] = static_cast<double>(steepestSlope(op, hull(inputs).asReal()));
      return isComputedExactly(op) ? exactImage(op, inputs) : imageOf(op, inputs, stage);
    });
  }

  LogicalResult align() {
    SmallVector<std::pair<ApproximateOp, Table<Range>>> functions;
    if (failed(ranges.run(circuit, [&](ApproximateOp op, const Table<Range> &inputs) {
          functions.emplace_back(op, inputs);
          return clear::builtinFunction(op.getFunction()) ? exactImage(op, inputs)
                                                          : imageOf(op, inputs, Stage::Exact);
        })))
      return failure();
    for (const Value result : resultsOf(circuit))
      trueRanges.push_back(hull(ranges[result]));
    for (const auto &[op, inputs] : functions)
      alignColumns(op, inputs);
    tidy(circuit);
    return success();
  }

  LogicalResult fitAll() {
    findShares();
    if (failed(analyse(Stage::Charged)))
      return failure();
    for (int attempt = 0; attempt < maxAttempts; ++attempt) {
      if (const double spent = shareSpent(); spent > 0)
        scale /= attempt == 0 ? spent : 1.25 * spent;
      if (failed(analyse(Stage::Fitted)))
        return failure();
      if (shareSpent() <= 1)
        return success();
    }
    return emitError((*circuit.getOps<ApproximateOp>().begin()).getLoc(),
                     "the errors of this function's fit and of later ones cannot be kept within "
                     "the tolerance; loosen tolerance=, or narrow the ranges of the inputs");
  }

  LogicalResult findTolerances() {
    for (auto [number, result] : llvm::enumerate(resultsOf(circuit))) {
      const auto option = [&](StringRef name, double fallback) {
        const auto given = circuit.getResultAttrOfType<FloatAttr>(number, name);
        return given ? given.getValueAsDouble() : fallback;
      };
      const auto type = circuit.getResultAttrOfType<TypeAttr>(number, "fhe.type");
      const bool whole = type && isa<IntType, BitType>(type.getValue());
      const double absolute = whole ? wholeTolerance : option("fhe.tolerance", defaultTolerance);
      const double relative = whole ? 0 : option("fhe.rtol", 0);
      tolerances.push_back(ranges[result].map([&](const Range &x) {
        return absolute + relative * static_cast<double>(x.leastMagnitude());
      }));
      if (*llvm::min_element(tolerances.back().data) <= 0)
        return emitError(result.getLoc())
               << "this output may lie anywhere in " << hull(ranges[result]).asReal().text()
               << ", and at 0 rtol= allows no error at all; give a tolerance= above 0";
    }
    return success();
  }

  void warnOfTaylorRanges() {
    for (PolyvalOp polyval : circuit.getOps<PolyvalOp>()) {
      const std::optional<ArrayRef<double>> useful = polyval.getUseful();
      const Range x = hull(ranges[polyval.getInput()]).asReal();
      if (useful && (x.low < useful->front() || x.high > useful->back()))
        emitWarning(polyval.getLoc()) << "this Taylor polynomial follows its function only in "
                                      << Range{useful->front(), useful->back()}.text()
                                      << ", but its input may lie anywhere in " << x.text()
                                      << "; leave out taylor= to get a fit on the whole range";
      polyval.removeUsefulAttr();
    }
  }

  void warnOfPinnedDegrees() {
    for (ApproximateOp op : circuit.getOps<ApproximateOp>())
      if (const Fit fit = fits.lookup(op); op.getDegree() && fit.polynomial.error > shares.at(op))
        emitWarning(op.getLoc()) << "the polynomial of degree " << *op.getDegree()
                                 << " misses this function by up to " << brief(fit.polynomial.error)
                                 << " on " << Range{fit.low, fit.high}.text()
                                 << ", which tolerance= does not count; leave out degree= to get a "
                                    "fit within the tolerance";
  }

  /// A sigmoid must not come out as -0.0004, so decryption clamps a result to its true range. The
  /// client learns that range, so its ends are only 0 or powers of two.
  void recordLimits(size_t number) {
    const Range x = trueRanges[number].asReal();
    // Clamping this far inside the range still keeps the tolerance.
    const double inset = *llvm::min_element(tolerances[number].data) / 64;
    const auto outward = [&](long double end) {
      const auto size = static_cast<double>(end);
      return size <= 0x1p-40 * x.magnitude() && size <= inset
                 ? 0
                 : std::exp2(std::ceil(std::log2(std::max(size - inset, 0.75 * size))));
    };
    const double overshoot = hull(ranges[resultsOf(circuit)[number]]).drift + inset;
    circuit.setResultAttr(
        number, "fhe.limits",
        DenseF64ArrayAttr::get(circuit.getContext(), {0 - outward(-x.low), outward(x.high),
                                                      std::exp2(std::ilogb(overshoot) + 1)}));
  }

  void findShares() {
    DenseMap<Value, double> ofResults, ofPoles;
    for (auto [result, tolerance] : llvm::zip(resultsOf(circuit), tolerances))
      ofResults[result] += 1 / *llvm::min_element(tolerance.data);
    // However little a later function matters, the fits together must keep it off its pole.
    const auto count = static_cast<double>(fits.size());
    for (ApproximateOp op : circuit.getOps<ApproximateOp>())
      if (op.getFunction() == "reciprocal" || op.getFunction() == "log")
        ofPoles[op.getInput()] +=
            4 * count / static_cast<double>(hull(ranges[op.getInput()]).leastMagnitude());
    shares = allowedErrors(circuit, ranges, slopes, std::move(ofResults));
    ceilings = allowedErrors(circuit, ranges, slopes, std::move(ofPoles));
  }

  /// The largest part of its allowance for fits that any element of a result has spent.
  double shareSpent() const {
    double spent = 0;
    for (auto [result, tolerance] : llvm::zip(resultsOf(circuit), tolerances))
      for (const double share : zipTables(ranges[result], tolerance, [](const Range &x, double t) {
                                  return 2 * x.error / t;
                                }).data)
        spent = std::max(spent, share);
    return spent;
  }

  /// The function on a grid over `x`, or null after an error.
  const Profile *sample(ApproximateOp op, const Range &x, size_t cells) {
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

  FailureOr<Table<Range>> imageOf(ApproximateOp op, const Table<Range> &given, Stage stage) {
    const Table<Range> inputs = given.map([](const Range &x) { return x.asReal(); });
    const Range x = hull(inputs);
    if (failed(checkDomain(op, x)))
      return failure();
    Fit &fit = fits[op] = {static_cast<double>(x.low), static_cast<double>(x.high), {}};
    if (op.getDegree())
      return imageAtDegree(op, inputs, fit);

    const Profile *profile = sample(op, x, fewestCells);
    if (!profile)
      return failure();
    double error = stage == Stage::Exact ? 0 : std::min(scale * shares.at(op), ceilings.at(op));
    if (stage == Stage::Fitted) {
      // An error as large as the function serves nothing, and would widen later ranges.
      const auto [least, greatest] = std::ranges::minmax(profile->values);
      error = std::min(error, std::max(greatest - least, 1e-9 * std::abs(least)));
      profile = fitWithin(op, x, error, fit.polynomial);
      if (!profile)
        return failure();
      centreIfCheaper(op, error, fit);
      error = fit.polynomial.error;
    }
    slopes[op] = hull(profile->image(withUnitError(inputs))).error;
    // The grid's points, and the map to [-1, 1], are rounded in proportion to the input's size.
    error += slopes[op] * static_cast<double>(4 * doublePrecision * x.magnitude());
    const double widening = stage == Stage::Fitted ? error : 0;
    return profile->image(inputs).map(
        [&](const Range &y) { return y + Range{-widening, widening, 0, error, widening}; });
  }

  /// Fits on ever finer grids, and returns the one that served.
  const Profile *fitWithin(ApproximateOp op, const Range &x, double error, ChebyshevFit &fit) {
    for (size_t cells = fewestCells; cells <= mostCells; cells *= 4) {
      const Profile *profile = sample(op, x, cells);
      if (!profile)
        return nullptr;
      if (const std::optional<ChebyshevFit> &found = fitOn(*profile, error)) {
        fit = *found;
        return profile;
      }
    }
    InFlightDiagnostic diagnostic = emitError(op.getLoc())
                                    << "no polynomial of degree up to " << maxDegree
                                    << " follows this function to within " << brief(error) << " on "
                                    << x.text();
    diagnostic.attachNote() << "it may have a pole, a jump or a corner there, or values too large "
                               "for that error; narrow the range, with rs.assume if need be, or "
                               "loosen tolerance=";
    return nullptr;
  }

  /// Around 0, every other coefficient of sigmoid and tanh vanishes, which may be worth a wider
  /// fit.
  void centreIfCheaper(ApproximateOp op, double error, Fit &fit) {
    const double reach = std::max(-fit.low, fit.high);
    if ((op.getFunction() != "sigmoid" && op.getFunction() != "tanh") ||
        fit.high - fit.low < 1.4 * reach)
      return;
    const size_t cells = cellsFor(fit.polynomial.coefficients.size() * 3 / 2);
    const std::optional<ChebyshevFit> &centred = fitOn(*sample(op, {-reach, reach}, cells), error);
    const auto cost = [](const ChebyshevFit &polynomial) {
      const Evaluation plan = chooseEvaluation(seriesOf(polynomial), /*chebyshev=*/true);
      return std::pair(plan.depth, plan.cost);
    };
    if (centred && cost(*centred) < cost(fit.polynomial))
      fit = {-reach, reach, *centred};
  }

  const std::optional<ChebyshevFit> &fitOn(const Profile &profile, double error) {
    auto [known, isNew] = polynomials.try_emplace({&profile, error});
    if (isNew)
      known->second = fitToError(profile.values, error);
    return known->second;
  }

  /// With `degree=` the polynomial is the reference, so its own error is only drift.
  FailureOr<Table<Range>> imageAtDegree(ApproximateOp op, const Table<Range> &inputs, Fit &fit) {
    const uint64_t degree = *op.getDegree();
    if (degree > maxDegree)
      return emitError(op.getLoc())
             << "degree=" << degree << " is above the limit of " << maxDegree;
    const Profile *profile = sample(op, hull(inputs), cellsFor(degree));
    if (!profile)
      return failure();
    fit.polynomial = fitToDegree(profile->values, degree);
    const auto [factor, offset] = mapToUnit(fit);
    const Polynomial polynomial{seriesOf(fit.polynomial), /*chebyshev=*/true};
    const auto image = [&](const Table<Range> &xs) {
      return polynomial.image(
          xs.map([&](const Range &x) { return x * Range::of(factor) + Range::of(offset); }));
    };
    slopes[op] = hull(image(withUnitError(inputs))).error;
    return zipTables(image(inputs), profile->image(inputs), [&](Range y, const Range &exact) {
      y.drift = exact.drift + fit.polynomial.error;
      return y;
    });
  }

  /// The factor and offset that take the fit's interval to [-1, 1].
  static std::pair<double, double> mapToUnit(const Fit &fit) {
    const double width = fit.high - fit.low;
    return width > 0 ? std::pair(2 / width, -(fit.high + fit.low) / width)
                     : std::pair(1.0, -fit.low);
  }

  /// A promise is about the exact value, from which the computed one may have drifted.
  void widen(AssumeOp assume) const {
    setEnds(assume, zipTables(promiseOf(assume), ranges[assume.getInput()],
                              [](const Range &promise, const Range &x) {
                                return Range{promise.low - x.drift, promise.high + x.drift};
                              }));
  }

  /// Replaces `op` by its polynomial, and returns the record of the fit.
  Attribute substitute(ApproximateOp op, bool assumes) const {
    const Fit &fit = fits.at(op);
    const auto [factor, offset] = mapToUnit(fit);
    Builder builder(op);
    const auto uniform = [&](Scalar x) { return Table<Scalar>::uniform(shapeOf(op).size(), x); };
    const Value unit = buildAffine(builder, op.getInput(), uniform(factor), uniform(offset));
    Series series = seriesOf(fit.polynomial);
    // A constant would cut off the assumptions that made it right, and they would go unchecked.
    if (series.size() == 1 && assumes)
      series.emplace_back(0x1p-100);
    const Attribute record =
        builder.getDictionaryAttr({{"function", op.getFunctionAttr()},
                                   {"low", builder.getF64FloatAttr(fit.low)},
                                   {"high", builder.getF64FloatAttr(fit.high)},
                                   {"degree", builder.getI64IntegerAttr(std::ssize(series) - 1)},
                                   {"error", builder.getF64FloatAttr(fit.polynomial.error)},
                                   {"location", LocationAttr(op.getLoc())}});
    replace(op, PolyvalOp::create(builder, op.getType(), unit, builder.list(series),
                                  /*useful=*/nullptr, /*chebyshev=*/true));
    return record;
  }

  func::FuncOp circuit;
  const Sampler &sampler;
  RangeAnalysis ranges;
  /// Of each result, with all functions exact.
  std::vector<Range> trueRanges;
  /// The error allowed in each element of each result.
  std::vector<Table<double>> tolerances;
  /// A fit may err by its share times `scale`, but not by more than its ceiling.
  DenseMap<Operation *, double> shares, ceilings, slopes;
  double scale = 1;
  DenseMap<Operation *, Fit> fits;
  std::map<std::tuple<StringRef, double, double, size_t>, Profile> profiles;
  std::map<std::pair<const Profile *, double>, std::optional<ChebyshevFit>> polynomials;
};

struct FitFunctionsPass : impl::FitFunctionsBase<FitFunctionsPass> {
  void runOnOperation() override {
    if (!Arithmetic::of(getOperation()).exact && failed(Fitting(getOperation(), sampler).run()))
      signalPassFailure();
  }

  Sampler sampler;
};

} // namespace

std::unique_ptr<Pass> createFitFunctions(const Sampler &sampler) {
  auto pass = std::make_unique<FitFunctionsPass>();
  pass->sampler = sampler;
  return pass;
}

} // namespace ringsmith::fhe
