// Evaluates polynomials by their `Evaluation`, with each of its batches as one stack.
//
// The T_n that any step needs come by doubling: T_(m+j) = 2 T_m T_j - T_(m-j), for all j up to a
// power of two m, in one contract. Each value is a polynomial in x, and is bounded as a whole.

#include "dialects/fhe/Views.h"
#include "passes/analysis/Profile.h"
#include "passes/fhe/Passes.h"
#include "passes/fhe/PatersonStockmeyer.h"
#include "passes/fhe/Stacks.h"

#include <map>

using namespace mlir;

namespace ringsmith::fhe {

#define GEN_PASS_DEF_EXPANDPOLYNOMIALS
#include "passes/fhe/Passes.h.inc"

namespace {

class Expansion {
public:
  explicit Expansion(PolyvalOp op)
      : stacks(op, shapeOf(op)), chebyshev(op.getChebyshev()), bounded(op->hasAttr("fhe.bound")) {
    if (bounded) {
      const double bound = chebyshev ? 1 : boundOf(op.getInput()).max();
      const bool complex = isa<ComplexType>(elementOf(op)) && !chebyshev;
      input = complex ? Range{0, 0, bound} : Range{-bound, bound};
    }
    powers[1] = {{op.getInput(), 0}, 0};
  }

  void run(Series series) {
    for (Scalar &coefficient : series)
      coefficient = stacks.arithmetic().reduce(coefficient);
    const Evaluation evaluation = chooseEvaluation(series, chebyshev);
    const std::set<size_t> &needed = evaluation.powers;
    for (size_t m = 1; needed.upper_bound(m) != needed.end(); m *= 2)
      doubleFrom(m, {needed.upper_bound(m), needed.upper_bound(2 * m)});
    stacks.finish(evaluate(evaluation, {}));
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

struct ExpandPolynomialsPass : impl::ExpandPolynomialsBase<ExpandPolynomialsPass> {
  void runOnOperation() override {
    for (PolyvalOp op : opsOf<PolyvalOp>(getOperation()))
      Expansion(op).run(Numbers(op.getCoefficients()).list());
    tidy(getOperation());
  }
};

} // namespace
} // namespace ringsmith::fhe
