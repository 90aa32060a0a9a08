// fhe.polyval. Its steps follow its `Evaluation`, with each batch of that as one stack.
//
// The T_n that any step needs come by doubling: T_(m+j) = 2 T_m T_j - T_(m-j), for all j up to a
// power of two m, in one contract. Each value is a polynomial in x, and is bounded as a whole.

#include "dialects/fhe/PatersonStockmeyer.h"
#include "dialects/fhe/Stacks.h"
#include "dialects/fhe/ops/Common.h"

#include <map>

using namespace mlir;

namespace ringsmith::fhe {
namespace {

class Steps {
public:
  /// Builds at the place of `builder`, from the single element `x`.
  Steps(const Builder &builder, PolyvalOp op, Value x)
      : stacks(builder, op, {}), chebyshev(op.getChebyshev()), bounded(op.getBound().has_value()),
        input(bounded ? op.getDomain() : Range()) {
    powers[1] = {{x, 0}, 0};
  }

  Value build(const Series &series) {
    const Evaluation evaluation = chooseEvaluation(series, chebyshev);
    const std::set<size_t> &needed = evaluation.powers;
    for (size_t m = 1; needed.upper_bound(m) != needed.end(); m *= 2)
      doubleFrom(m, {needed.upper_bound(m), needed.upper_bound(2 * m)});
    return evaluate(evaluation, {}).value;
  }

private:
  double magnitudeOf(const Series &series) const {
    if (!bounded)
      return 1;
    const Table<Range> image = Polynomial{series, chebyshev}.image(Table<Range>({}, input));
    return static_cast<double>(image.data[0].magnitude());
  }

  double magnitudeOfPower(size_t n) const {
    return static_cast<double>(power(input, n).magnitude());
  }

  Stack stackPowers(ArrayRef<size_t> exponents) {
    std::vector<Form> forms;
    for (const size_t n : exponents)
      forms.push_back({{{powers.at(n), 1}}, 0, magnitudeOfPower(n)});
    return stacks.combine(StackBuilder::axesFor(forms.size()), forms);
  }

  /// Makes T_n for each of `exponents`, which lie in (m, 2m].
  void doubleFrom(size_t m, const std::vector<size_t> &exponents) {
    const Stack giant = stackPowers(m);
    const auto steps = llvm::map_to_vector(exponents, [&](size_t n) { return n - m; });
    Stack made = stacks.multiply(
        steps.front() == m ? giant : stackPowers(steps), giant, /*sum=*/false,
        llvm::map_to_vector(exponents, [&](size_t n) { return magnitudeOfPower(n); }));
    if (chebyshev) {
      std::vector<Form> forms;
      for (const size_t j : steps) {
        forms.push_back({{{{made, std::ssize(forms)}, 2}}, j == m ? -1 : 0});
        if (j < m)
          forms.back().terms.emplace_back(powers.at(m - j), -1);
      }
      made = stacks.combine(StackBuilder::axesFor(forms.size()), forms);
    }
    for (auto [number, n] : llvm::enumerate(exponents))
      powers[n] = {made, static_cast<int64_t>(number)};
  }

  /// The evaluation's batch, as a stack with these `leading` axes.
  Stack evaluate(const Evaluation &evaluation, const Axes &leading) {
    SmallVector<Form> forms;
    for (const Series &series : evaluation.batch)
      forms.push_back({{}, 0, magnitudeOf(series)});
    if (!evaluation.high) {
      for (auto [form, series] : llvm::zip(forms, evaluation.batch)) {
        form.constant = series[0];
        for (size_t n = 1; n < series.size(); ++n)
          if (series[n] != Scalar(0))
            form.terms.emplace_back(powers.at(n), series[n]);
      }
      return stacks.combine(leading, forms);
    }

    SmallVector<double> bounds;
    for (auto [whole, low] : llvm::zip(evaluation.batch, evaluation.low->batch)) {
      Series rest = whole;
      for (auto [coefficient, own] : llvm::zip(rest, low))
        coefficient -= own;
      bounds.push_back(magnitudeOf(rest));
    }
    Axes deeper = leading;
    deeper.append(StackBuilder::axesFor(evaluation.giants.size()));
    const Stack highs = evaluate(*evaluation.high, deeper);
    const Stack products =
        stacks.multiply(highs, stackPowers(evaluation.giants), /*sum=*/true, bounds);
    const Stack lows =
        evaluation.low->powers.empty() ? Stack() : evaluate(*evaluation.low, leading);
    for (auto [number, form] : llvm::enumerate(forms)) {
      form.terms.emplace_back(Layer{products, static_cast<int64_t>(number)}, 1);
      if (lows.value)
        form.terms.emplace_back(Layer{lows, static_cast<int64_t>(number)}, 1);
      else
        form.constant = evaluation.low->batch[number][0];
    }
    return stacks.combine(leading, forms);
  }

  StackBuilder stacks;
  bool chebyshev, bounded;
  Range input;
  std::map<size_t, Layer> powers;
};

/// The coefficients, reduced in the op's arithmetic.
Series seriesOf(PolyvalOp op) {
  Series series = Numbers(op.getCoefficients()).list();
  for (Scalar &coefficient : series)
    coefficient = arithmeticOf(op).reduce(coefficient);
  return series;
}

/// T_n(0) is 1, 0, -1, 0 and so on.
Scalar valueAtZero(const Series &series, bool chebyshev) {
  Scalar value = series[0];
  for (size_t n = 2; chebyshev && n < series.size(); n += 2)
    value += n % 4 == 0 ? series[n] : -series[n];
  return value;
}

} // namespace

LogicalResult PolyvalOp::verify() {
  if (getCoefficients().getShapedType().getRank() != 1 || getCoefficients().empty())
    return emitOpError("needs a list of coefficients");
  if (getUseful() && getUseful()->size() != 2)
    return emitOpError("needs both ends of the useful interval");
  if (!getSteps().empty() &&
      (getSteps().getNumArguments() != 1 || rs::yieldedBy(*this).size() != 1))
    return emitOpError("needs steps from one element to one");
  return success(succeeded(verifyNumbers(*this, getCoefficients())) &&
                 succeeded(verifyElementwise(*this)) && succeeded(verifyNoBits(*this)));
}

Polynomial PolyvalOp::getPolynomial() {
  return {Numbers(getCoefficients()).list(), getChebyshev()};
}

Range PolyvalOp::getDomain() {
  if (getChebyshev())
    return {-1, 1};
  // An input that is 0 still has noise, for which a point has no room.
  const double largest = BroadcastView(boundOf(getInput())).max();
  const double bound = largest > 0 ? largest : 1;
  return isa<ComplexType>(elementOf(*this)) ? Range{0, 0, bound} : Range{-bound, bound};
}

unsigned PolyvalOp::getDepth() {
  return isSecret(*this) ? llvm::Log2_64_Ceil(getCoefficients().size()) : 0;
}

FailureOr<Table<Range>> PolyvalOp::inferRange(const Ranges &ranges) {
  const Table<Range> &inputs = ranges.at(getInput());
  const Polynomial polynomial = getPolynomial();
  Table<Range> image = polynomial.image(inputs, arithmeticOf(*this).exact);
  if (!isRoundedOnHost(*this))
    return image;
  // In Horner's rule a term passes through two steps a degree. In Clenshaw's their errors may also
  // grow by the degree, which the 11 spare bits of a long double cover.
  const auto steps = static_cast<long double>(2 * polynomial.coefficients.size());
  const long double precision =
      steps * (polynomial.chebyshev ? doublePrecision : extendedPrecision);
  return zipTables(image, inputs, [&](Range y, const Range &x) {
    Range terms = zeroRange;
    for (const Scalar coefficient : llvm::reverse(polynomial.coefficients))
      terms = terms * Range::of(polynomial.chebyshev ? 1 : x.magnitude()) +
              Range::of(std::abs(coefficient));
    y.whole = terms.whole = x.whole && llvm::all_of(polynomial.coefficients, isWhole);
    y.error += terms.rounded(precision).error;
    y.relative = INFINITY;
    return y;
  });
}

// A polynomial of degree 0 or 1 is linear. A Taylor polynomial stays until its range is checked.
LogicalResult PolyvalOp::canonicalize(PolyvalOp op, PatternRewriter &rewriter) {
  Series series = seriesOf(op);
  series.resize(std::max<size_t>(series.size(), 2));
  if (op.getUseful() ||
      llvm::any_of(llvm::drop_begin(series, 2), [](Scalar c) { return c != Scalar(0); }))
    return failure();
  rewriter.replaceOp(op, Builder(op).affine(op.getInput(), series[1], series[0]));
  return success();
}

// The steps know no layout, and so act on padding too. That must stay zero, so they compute
// P(x) - P(0), and P(0) is added afterwards to the elements alone.
FailureOr<Value> PolyvalOp::expand() {
  if (!isSecret(*this) || !getSteps().empty())
    return getResult();
  Builder builder(*this);
  Series series = seriesOf(*this);
  const Scalar offset = builder.arithmetic.reduce(valueAtZero(series, getChebyshev()));
  series[0] = builder.arithmetic.reduce(series[0] - offset);

  auto shifted = cast<PolyvalOp>(builder.clone(**this));
  shifted.setCoefficientsAttr(builder.list(series));
  if (getBound())
    shifted.setSlope(
        getPolynomial().image(withUnitError(Table<Range>({}, getDomain()))).data[0].error);
  Builder inside = builder;
  const Value x =
      inside.createBlock(&shifted.getSteps(), {}, builder.type({}, true), getLoc())->getArgument(0);
  rs::YieldOp::create(inside, Steps(inside, *this, x).build(series));
  if (offset == Scalar(0))
    return shifted.getResult();

  const Value sum = builder.add(shifted, builder.number(offset, shifted));
  if (getBound()) {
    sum.getDefiningOp<AddOp>().setBoundAttr(getBoundAttr());
    shifted.setBoundAttr(
        boundAttribute(getContext(), Numbers(getBoundAttr()).table().map([&](Scalar bound) {
          return static_cast<double>(bound.real() + std::abs(offset));
        })));
  }
  return sum;
}

void PolyvalOp::describeInClear(clear::Instruction &instruction) {
  instruction.kind = clear::Instruction::Kind::Polynomial;
  instruction.lists = {{getChebyshev() ? 1 : 0}};
  instruction.arrays = {clearArrayOf(*this, getCoefficients())};
}

} // namespace ringsmith::fhe
