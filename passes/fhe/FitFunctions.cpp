// Replaces functions by polynomials that meet the tolerance.
//
// First, columns of very different ranges in a function's input are brought to one. Then:
//
// 1. Ranges are found with every function exact. They give each result's tolerance, half of which
//    fits and rounding may spend.
// 2. The error analysis shares that half among the fits, by how much each one's error matters.
// 3. It goes forward again, and each function is fitted on the range of its input, which the fits
//    before it have widened. If that overspends, the shares shrink and this step repeats.
// 4. The polynomials go into the circuit, and what they leave of the tolerance goes to noise.

#include "passes/analysis/Growth.h"
#include "passes/analysis/RangeAnalysis.h"
#include "passes/fhe/Columns.h"
#include "passes/fhe/Corners.h"
#include "passes/fhe/FitErrors.h"
#include "passes/fhe/Iterations.h"
#include "passes/fhe/Simplify.h"

using namespace mlir;

namespace ringsmith::fhe {

#define GEN_PASS_DEF_FITFUNCTIONS
#include "passes/fhe/Passes.h.inc"

namespace {

/// An attempt that overspends divides the shares by as much, and by this factor again, since errors
/// do not fall quite in step with them.
constexpr double extraShrinking = 1.25;
constexpr int maxAttempts = 8;
/// Integers and bits are rounded on decryption.
constexpr double wholeTolerance = 0.25;

void warnOfTaylorRanges(rs::CircuitOp circuit, const Ranges &ranges) {
  for (PolyvalOp polyval : rs::opsOf<PolyvalOp>(circuit)) {
    const std::optional<ArrayRef<double>> useful = polyval.getUseful();
    const Range x = hull(ranges.at(polyval.getInput())).asReal();
    if (useful && (x.low < useful->front() || x.high > useful->back()))
      emitWarning(polyval.getLoc())
          << "this Taylor polynomial follows its function only in "
          << Range{useful->front(), useful->back()}.text() << ", but its input may lie anywhere in "
          << x.text() << "; leave out taylor= to get a fit on the whole range";
    polyval.removeUsefulAttr();
  }
}

/// A sigmoid must not come out as -0.0004, so decryption clamps a result to its true range `x`. The
/// client learns that range, so its ends are only 0 or powers of two. `drift` bounds the distance
/// between the true and the computed result.
void recordLimits(OutputOp output, const Range &x, double tolerance, double drift) {
  // Clamping this far inside the range still keeps the tolerance.
  const double inset = tolerance / 64;
  const auto outward = [&](long double end) {
    const auto size = static_cast<double>(end);
    return size <= 0x1p-40 * x.magnitude() && size <= inset
               ? 0
               : std::exp2(std::ceil(std::log2(std::max(size - inset, 0.75 * size))));
  };
  output.setLimits(
      ArrayRef{0 - outward(-x.low), outward(x.high), std::exp2(std::ilogb(drift + inset) + 1)});
}

/// Gives the polynomial of `op`, and appends the record of the fit.
Value buildFit(ApproximateOp op, const Fit &fit, bool assumes, SmallVector<Attribute> &records) {
  const auto record = [&](double degree) {
    records.push_back(rs::FitAttr::get(op.getContext(), op.getFunctionAttr(),
                                       static_cast<uint32_t>(std::min<double>(degree, UINT32_MAX)),
                                       fit.low, fit.high, fit.series.error));
  };
  if (fit.isIterated) {
    const auto [value, degree] = buildIteration(op, {fit.low, fit.high}, fit.series.error);
    record(degree);
    return value;
  }
  const auto [factor, offset] = fit.mapToUnit();
  Builder builder(op);

  const Value unit = buildAffine(builder, op.getInput(), factor, offset);
  std::vector<Scalar> series = fit.polynomial().coefficients;
  // A constant would cut off the assumptions that made it right, and they would go unchecked.
  if (series.size() == 1 && assumes)
    series.emplace_back(0x1p-100);
  record(static_cast<double>(series.size() - 1));
  return builder.polynomial(unit, {series, /*chebyshev=*/true});
}

class Fitting {
public:
  Fitting(rs::CircuitOp circuit, const Sampler &sampler)
      : circuit(circuit), outputs(rs::opsOf<OutputOp>(circuit)), fitter(sampler) {}

  LogicalResult run() {
    if (failed(align()) || failed(findRanges(/*byGrid=*/true)))
      return failure();
    FitErrors model(circuit, ranges, fitter);
    ErrorAnalysis nominal(model, circuit);
    drifts = counted = nominal.all();
    if (model.failed || failed(findTolerances()))
      return failure();
    warnOfTaylorRanges(circuit, ranges);
    if (!(model.accounts.empty() && model.corners.empty()) && failed(fitAll(model, nominal)))
      return failure();

    for (auto [output, tolerance, trueRange] : llvm::zip(outputs, tolerances, trueRanges)) {
      const Table<double> left =
          zipTables(tolerance, errorsOf(output.getValue(), counted), std::minus<>());
      output.setNoiseTolerance(*llvm::min_element(left.data));
      recordLimits(output, trueRange.asReal(), *llvm::min_element(tolerance.data),
                   driftOf(output.getValue()));
    }
    circuit.walk([&](AssumeOp assume) { widen(assume); });
    return substitute(model);
  }

private:
  /// The ranges are of the old ops, so none is replaced before all have been read.
  LogicalResult substitute(const FitErrors &model) {
    const bool assumes = !assumptionsOf(circuit).empty();
    SmallVector<Attribute> records;
    SmallVector<std::pair<Operation *, Value>> replacements;
    for (const ApproximateOp op : model.accounts.keys()) {
      const Fit &fit = model.fits.at(op);
      const Value value = buildFit(op, fit, assumes, records);
      replacements.emplace_back(op, fit.isIterated ? withRangeOf(op, value) : value);
    }
    for (OrderOpInterface op : rs::opsOf<OrderOpInterface>(circuit)) {
      const FailureOr<Value> value = buildCorner(op, model, assumes, records);
      if (failed(value))
        return failure();
      if (*value)
        replacements.emplace_back(op, withRangeOf(op, *value));
    }
    for (const auto &[op, value] : replacements)
      replace(op, value);
    if (!records.empty())
      circuit.setFitsAttr(ArrayAttr::get(circuit.getContext(), records));
    tidy(circuit);
    return success();
  }

  /// The polynomials of a comparison or a maximum; or null for a public one, which stays.
  FailureOr<Value> buildCorner(OrderOpInterface op, const FitErrors &model, bool assumes,
                               SmallVector<Attribute> &records) const {
    Corner corner{.difference =
                      hull(zipTables(computed(op.getLhs()), computed(op.getRhs()), std::minus<>())),
                  .drift = driftOf(op.getLhs()) + driftOf(op.getRhs()),
                  .mayFold = !assumes};
    auto greater = dyn_cast<GreaterOp>(*op);
    if (greater && corner.drift > greater.getGap() / 8)
      return emitError(op.getLoc())
             << "rounding or a pinned degree may move these operands by " << brief(corner.drift)
             << ", which is too far to tell a difference of " << brief(greater.getGap());
    if (!isSecret(op->getResult(0))) {
      if (greater)
        greater.setSlack(corner.drift);
      return Value();
    }
    auto maximum = dyn_cast<MaximumOp>(*op);
    corner.allowed = model.corners.contains(op) ? model.errorOf(op) : *maximum.getRough();
    return greater ? buildComparison(greater, corner, records)
                   : buildMaximum(maximum, corner, records);
  }

  /// Where the elements of a value lie, with all their errors.
  Table<Range> computed(Value value) const {
    return zipTables(ranges.at(value), errorsOf(value, drifts),
                     [](const Range &x, double drift) { return x.widened(drift).asReal(); });
  }

  double driftOf(Value value) const { return *llvm::max_element(errorsOf(value, drifts).data); }

  /// Intervals through the steps that stand for `op` would be far wider than its own range.
  Value withRangeOf(Operation *op, Value steps) const {
    return Builder(op).within(steps, computed(op->getResult(0)));
  }

  /// A function that is to be fitted is best bounded `byGrid`, which counts the rounding of the
  /// fit.
  LogicalResult findRanges(bool byGrid) {
    const auto rule = [&](ApproximateOp op, const Ranges &known) {
      return needsFit(op) ? fitter.image(op, known.at(op.getInput())) : op.inferRange(known);
    };
    FailureOr<Ranges> found = byGrid ? inferRanges(circuit, rule) : fitter.exactRanges(circuit);
    if (succeeded(found))
      ranges = std::move(*found);
    return found;
  }

  /// A cut that narrows too little is not worth a witness. Before a function it still ends errors,
  /// under the proved range, as does one that has come unused. Elsewhere it goes, and leaves them
  /// to the proof too.
  LogicalResult settleCuts() {
    const auto cuts = rs::opsOf<AssumeOp>(circuit, [](AssumeOp op) { return op.getWorth(); });
    const auto idle = llvm::filter_to_vector(
        cuts, [&](AssumeOp op) { return !op.narrows(ranges.at(op.getInput())); });
    for (AssumeOp op : cuts)
      op.removeWorthAttr();
    for (AssumeOp op : idle) {
      if (!op.getUnused() &&
          llvm::none_of(op->getUsers(), llvm::IsaPred<ApproximateOp, OrderOpInterface>)) {
        replace(op, op.getInput());
        continue;
      }
      op.setPromise(Table<Range>::uniform(shapeOf(op).size(), hull(ranges.at(op))));
      op.setUnused(true);
    }
    return cuts.empty() ? success() : findRanges(/*byGrid=*/false);
  }

  LogicalResult align() {
    if (failed(findRanges(/*byGrid=*/false)) || failed(settleCuts()))
      return failure();
    for (OutputOp output : outputs)
      trueRanges.push_back(hull(ranges.at(output.getValue())));
    const SmallVector<ApproximateOp> functions = rs::opsOf<ApproximateOp>(circuit);
    const auto inputs =
        llvm::map_to_vector(functions, [&](ApproximateOp op) { return ranges.at(op.getInput()); });
    for (auto [op, own] : llvm::zip(functions, inputs))
      alignColumns(op, own);
    tidy(circuit);
    return success();
  }

  /// Rounding and the fits' `errors` together, for each entry of a value's ranges.
  Table<double> errorsOf(Value value, const rs::Errors &errors) const {
    Table<double> total = ranges.at(value).map([](const Range &x) { return x.error; });
    if (errors.contains(value))
      for (auto [sum, error] : llvm::zip_equal(total.data, errors.at(value)))
        sum += static_cast<double>(error);
    return total;
  }

  LogicalResult findTolerances() {
    for (OutputOp output : outputs) {
      const Value result = output.getValue();
      const bool whole = isa_and_present<IntType, BitType>(output.getDeclared().value_or(Type()));
      const double absolute = whole ? wholeTolerance : output.getTolerance();
      const double relative = whole ? 0 : output.getRtol();
      // A polynomial of a pinned degree moves the reference itself.
      const Table<double> tolerance =
          zipTables(ranges.at(result), errorsOf(result, drifts), [&](const Range &x, double drift) {
            return absolute +
                   relative * static_cast<double>(x.widened(drift - x.error).leastMagnitude());
          });
      if (*llvm::min_element(tolerance.data) <= 0)
        return emitError(result.getLoc())
               << "this output may lie anywhere in " << hull(ranges.at(result)).asReal().text()
               << ", and at 0 rtol= allows no error at all; give a tolerance= above 0";
      if (failed(checkRounding(result, ranges, tolerance)))
        return failure();
      tolerances.push_back(tolerance);
    }
    return success();
  }

  /// What the fits may spend in each value that has a limit.
  std::vector<Tolerance> allowances() {
    std::vector<Tolerance> all;
    const auto allow = [&](Value value, const Table<double> &amounts) {
      all.push_back({value, {amounts.data.begin(), amounts.data.end()}});
    };
    for (auto [output, tolerance] : llvm::zip(outputs, tolerances))
      allow(output.getValue(),
            zipTables(tolerance, ranges.at(output.getValue()),
                      [](double own, const Range &x) { return own / 2 - x.error; }));
    // However little a later function matters, the fits must keep it well off its pole.
    for (ApproximateOp op : rs::opsOf<ApproximateOp>(circuit))
      if (llvm::is_contained({"reciprocal", "rsqrt", "log"}, op.getFunction()))
        allow(op.getInput(), ranges.at(op.getInput()).map([](const Range &x) {
          return static_cast<double>(x.asReal().leastMagnitude() / 4);
        }));
    for (AssumeOp op : assumptionsOf(circuit))
      if (op.getAllowed() || (op.getMargin() && op.narrows(ranges.at(op.getInput()))))
        allow(op.getInput(), allowanceOf(op));
    for (GreaterOp op : rs::opsOf<GreaterOp>(circuit))
      for (const Value operand : op.getOperands())
        allow(operand,
              ranges.at(operand).map([&](const Range &) { return driftInGap * op.getGap(); }));
    return all;
  }

  /// A witness sees the errors of fits too, and so they may take only a twelfth of its margin.
  Table<double> allowanceOf(AssumeOp op) const {
    const Table<Range> &inputs = ranges.at(op.getInput());
    double allowed = op.getAllowed() ? op.getAllowedToFits() : INFINITY;
    if (op.getMargin() && op.narrows(inputs))
      for (const Range &x : ranges.at(op).data)
        if (x.high > x.low)
          allowed =
              std::min(allowed, *op.getMargin() * static_cast<double>(x.high - x.low) / 2 / 12);
    return inputs.map([&](const Range &) { return allowed; });
  }

  /// Errors that grow from step to step ask for a fit that is finer than doubles. Its own refusal
  /// would blame the function.
  LogicalResult checkAllowances(const FitErrors &model) {
    constexpr long double finest = 1e-13L;
    const bool isTooFine = llvm::any_of(model.accounts, [&](auto entry) {
      auto [op, account] = entry;
      return !op.getDegree() &&
             model.allowed.at(account) < finest * hull(ranges.at(op)).magnitude();
    });
    return success(!isTooFine || llvm::all_of(outputs, [&](OutputOp output) {
      return succeeded(checkGrowth(output.getValue(), ranges));
    }));
  }

  LogicalResult fitAll(FitErrors &model, ErrorAnalysis &nominal) {
    Ledger portions{{FitErrors::pinnedAccount, 0}};
    for (const rs::Account account : model.accounts.values())
      portions[account] = 1;
    for (const rs::Account account : model.corners.values())
      portions[account] = 1;
    model.allowed = nominal.share(circuit, allowances(), portions);
    for (auto &[account, error] : model.allowed)
      error *= FitErrors::nominalError;
    // These spend all that they are given, and so must leave a little for the gains to grow.
    constexpr double shareOfCorners = 0.9;
    for (const rs::Account account : model.corners.values())
      model.allowed[account] *= shareOfCorners;
    if (failed(checkAllowances(model)))
      return failure();

    for (int attempt = 0; attempt < maxAttempts; ++attempt) {
      ErrorAnalysis analysis(model, circuit);
      if (model.failed)
        return failure();
      drifts = analysis.all();
      analysis.rescale(circuit, {{FitErrors::pinnedAccount, 0}});
      counted = analysis.all();
      const double spent = shareSpent();
      if (spent <= 1) {
        warnOfPinnedDegrees(model);
        return success();
      }
      for (auto &[account, error] : model.allowed)
        error /= extraShrinking * spent;
    }
    Operation *first =
        model.accounts.empty() ? model.corners.front().first : model.accounts.front().first;
    return emitError(first->getLoc(),
                     "the errors of this function's fit and of later ones cannot be kept within "
                     "the tolerance; loosen tolerance=, or narrow the ranges of the inputs");
  }

  /// The largest part of its allowance that any element of a result has spent.
  double shareSpent() {
    double spent = 0;
    for (auto [output, tolerance] : llvm::zip(outputs, tolerances))
      for (const double share :
           zipTables(errorsOf(output.getValue(), counted), tolerance, std::divides<>()).data)
        spent = std::max(spent, 2 * share);
    for (AssumeOp op : assumptionsOf(circuit))
      if (counted.contains(op.getInput()))
        spent = std::max(spent, static_cast<double>(*llvm::max_element(counted.at(op.getInput())) /
                                                    allowanceOf(op).data.front()));
    for (GreaterOp op : rs::opsOf<GreaterOp>(circuit))
      for (const Value operand : op.getOperands())
        if (counted.contains(operand))
          spent = std::max(spent, static_cast<double>(*llvm::max_element(counted.at(operand))) /
                                      (driftInGap * op.getGap()));
    return spent;
  }

  static void warnOfPinnedDegrees(const FitErrors &model) {
    for (auto [op, account] : model.accounts)
      if (const Fit &fit = model.fits.at(op);
          op.getDegree() && fit.series.error > 2 * model.allowed.at(account))
        emitWarning(op.getLoc()) << "the polynomial of degree " << *op.getDegree()
                                 << " misses this function by up to " << brief(fit.series.error)
                                 << " on " << Range{fit.low, fit.high}.text()
                                 << ", which tolerance= does not count; leave out degree= to get a "
                                    "fit within the tolerance";
  }

  /// A promise is about the exact value, from which the computed one may have drifted.
  void widen(AssumeOp assume) const {
    assume.setPromise(
        zipTables(assume.getPromise(), errorsOf(assume.getInput(), drifts),
                  [](const Range &promise, double drift) { return promise.widened(drift); }));
  }

  rs::CircuitOp circuit;
  SmallVector<OutputOp> outputs;
  Fitter fitter;
  /// With all functions exact.
  Ranges ranges;
  /// Of each output: its range before any rewriting, and the error allowed in each element.
  std::vector<Range> trueRanges;
  std::vector<Table<double>> tolerances;
  /// The errors of all fits, and of those that count against the tolerance.
  rs::Errors drifts, counted;
};

struct FitFunctionsPass : impl::FitFunctionsBase<FitFunctionsPass> {
  void runOnOperation() override {
    const rs::CircuitOp circuit = getOperation();
    if (failed(requireOutputs(circuit)) ||
        (!arithmeticOf(circuit).exact && failed(Fitting(circuit, sampler).run())))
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
