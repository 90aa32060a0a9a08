// With d = a - b, and s the sign:
//
//   a > b      = (1 + s(d - gap / 2)) / 2
//   max(a, b)  = b + d (1 + s(d)) / 2,   or b + p(d) for one polynomial p, if that costs less
//
// A tie and the least difference lie half a gap to either side of the sign's step. Fits and
// rounding may move them by an eighth of the gap, and noise by as much again, which leaves the sign
// a quarter.

#include "passes/fhe/Corners.h"

#include "dialects/fhe/PatersonStockmeyer.h"
#include "passes/fhe/Chebyshev.h"
#include "passes/fhe/Columns.h"
#include "passes/fhe/Sign.h"

using namespace mlir;

namespace ringsmith::fhe {
namespace {

/// factor (a - b) + offset. Where one operand is constant, the map can pass an assumption of the
/// other.
Value differenceOf(Builder &builder, OrderOpInterface op, double factor, double offset) {
  const ArrayRef<int64_t> shape = shapeOf(op->getResult(0));

  for (const auto &[value, other, sign] :
       {std::tuple(op.getLhs(), op.getRhs(), 1.0), std::tuple(op.getRhs(), op.getLhs(), -1.0)})
    if (auto constant = other.getDefiningOp<ConstantOp>();
        constant && shapeOf(value) == shape &&
        Numbers(constant.getValue()).table().data == std::vector<Scalar>{0} &&
        !constant.getErrors())
      return buildAffine(builder, value, sign * factor, offset);
  return builder.affine(builder.subtract(op.getLhs(), op.getRhs()), factor, offset);
}

Value settle(Builder &builder, Value half, double allowed, ArrayRef<double> undecided = {}) {
  return SettleOp::create(builder, half.getType(), half, allowed,
                          undecided.empty() ? nullptr : builder.getDenseF64ArrayAttr(undecided),
                          nullptr);
}

Polynomial scaled(Polynomial polynomial, long double factor) {
  for (Scalar &coefficient : polynomial.coefficients)
    coefficient *= factor;
  return polynomial;
}

/// height (1 + s(x)) / 2
Value buildStep(Builder &builder, Value x, const SignChain &chain, double height) {
  for (const SignStage &stage : llvm::drop_end(chain.stages))
    x = settle(builder, builder.polynomial(x, stage.polynomial), stage.allowed);
  Polynomial last = scaled(chain.stages.back().polynomial, height / 2);
  last.coefficients[0] = height / 2;
  return builder.polynomial(x, last);
}

/// One polynomial within `error` of max(x, 0) on [-1, 1], unless its degree would pass `most`. The
/// best of degree n errs by 0.14 / n.
std::optional<Polynomial> cornerPolynomial(double error, size_t most) {
  constexpr double bestErrorTimesDegree = 0.14;
  // The truncated series errs by 0.32 / n, and the grid must have room for that.
  constexpr double worstErrorTimesDegree = 0.4;
  if (bestErrorTimesDegree / error > static_cast<double>(most))
    return std::nullopt;
  // Its odd part is x / 2, and its even part |x| / 2.
  const auto degree = static_cast<size_t>(worstErrorTimesDegree / error);
  std::vector<double> samples =
      chebyshevGrid(-1, 1, std::max<size_t>(1024, cellsPerDegree * llvm::NextPowerOf2(degree)));
  for (double &sample : samples)
    sample = std::abs(sample) / 2;
  const std::optional<ChebyshevFit> fit = fitToError(samples, error);
  if (!fit)
    return std::nullopt;
  Polynomial polynomial{{fit->coefficients.begin(), fit->coefficients.end()}, /*chebyshev=*/true};
  polynomial.coefficients.resize(std::max<size_t>(polynomial.coefficients.size(), 2));
  polynomial.coefficients[1] += 0.5;
  return polynomial;
}

bool isCheaper(const Polynomial &polynomial, const SignChain &chain) {
  const Evaluation plan = chooseEvaluation(polynomial.coefficients, /*chebyshev=*/true);
  // The chain's result is yet to be multiplied by x.
  return productsPerLevel * plan.depth + plan.cost <= chain.cost + productsPerLevel + 1;
}

Attribute recordOf(Operation *op, const Corner &corner, size_t degree) {
  return rs::FitAttr::get(
      op->getContext(), StringAttr::get(op->getContext(), op->getName().stripDialect()),
      std::min<size_t>(degree, UINT32_MAX), static_cast<double>(corner.difference.low),
      static_cast<double>(corner.difference.high), corner.allowed);
}

LogicalResult refuse(Operation *op, const Corner &corner, StringRef what) {
  InFlightDiagnostic error = emitError(op->getLoc())
                             << "these operands may differ by anything in "
                             << corner.difference.text() << ", which is too wide " << what;
  error.attachNote() << "narrow their ranges, with rs.assume if need be, or loosen "
                     << (isa<GreaterOp>(op) ? "resolution= or " : "") << "tolerance=";
  return error;
}

} // namespace

FailureOr<Value> buildComparison(GreaterOp op, const Corner &corner,
                                 SmallVector<Attribute> &records) {
  Builder builder(op);
  const double gap = op.getGap(), noise = gap / 8;
  const Range &d = corner.difference;
  if (corner.mayFold && (d.high <= gap / 8 || d.low >= gap - gap / 8))
    return builder.affine(builder.zero(shapeOf(op), /*secret=*/false), 0,
                          d.high <= gap / 8 ? 0 : 1);

  const double radius =
      std::max(static_cast<double>((d - Range::of(gap / 2)).magnitude()), gap / 2) + noise;
  const std::optional<SignChain> &chain = signChain(gap / 4 / radius, 2 * corner.allowed);
  if (!chain)
    return refuse(op, corner, "to tell their order");
  records.push_back(recordOf(op, corner, chain->degree()));

  // The map to [-1, 1] rounds too.
  const double tie = (gap / 2 - corner.drift) / radius - 0x1p-48;
  const std::array undecided{-tie, tie, -gap / 4 / radius};
  const Value x = settle(builder, differenceOf(builder, op, 0.5 / radius, -gap / 4 / radius),
                         noise / 2 / radius, op.getResolution() ? undecided : ArrayRef<double>());
  const Value step = buildStep(builder, x, *chain, 1);
  return MaskOp::create(builder, step.getType(), step, builder.number(1, step), nullptr)
      .getResult();
}

FailureOr<Value> buildMaximum(MaximumOp op, const Corner &corner, SmallVector<Attribute> &records) {
  // Past this degree a chain always costs less. A rough maximum has no choice: a chain forgets
  // noise, so that its copies in other slots would not be one and the same value.
  constexpr size_t mostDegree = 511, mostRoughDegree = 4095;
  Builder builder(op);
  const Range &d = corner.difference;
  if (d.magnitude() == 0 || (corner.mayFold && (d.high <= 0 || d.low >= 0)))
    return builder.broadcast(d.high <= 0 ? op.getRhs() : op.getLhs(), shapeOf(op));

  const bool isRough = op.getRough().has_value();
  const double noise = isRough ? 0 : corner.allowed / 4;
  const double radius = static_cast<double>(d.magnitude()) + noise;
  const double error = std::min((corner.allowed - noise) / radius, 0.3);
  const std::optional<SignChain> chain = isRough ? std::nullopt : cornerChain(error);
  // Calibration has measured an error that is small away from the corner, as a chain's is.
  const bool isMeasured = llvm::any_of(op->getUsers(), [](Operation *user) {
    return isa<AssumeOp>(user) && cast<AssumeOp>(user).getUnused();
  });
  const std::optional<Polynomial> single =
      chain && isMeasured ? std::nullopt
                          : cornerPolynomial(error, isRough ? mostRoughDegree : mostDegree);
  if (!single && !chain)
    return refuse(op, corner, "to find the greater within " + brief(corner.allowed));

  const Value x =
      isRough ? differenceOf(builder, op, 1 / radius, 0)
              : settle(builder, differenceOf(builder, op, 0.5 / radius, 0), noise / 2 / radius);
  const bool isSingle = !chain || (single && isCheaper(*single, *chain));
  records.push_back(
      recordOf(op, corner, isSingle ? single->coefficients.size() - 1 : chain->degree() + 1));
  const Value excess = isSingle ? builder.polynomial(x, scaled(*single, radius))
                                : builder.multiply(x, buildStep(builder, x, *chain, radius));
  return builder.add(excess, op.getRhs());
}

} // namespace ringsmith::fhe
