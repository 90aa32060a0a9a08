// Evaluates polynomials by a stacked Paterson-Stockmeyer method. T_n is the Chebyshev polynomial,
// or the power x^n in the monomial basis.
//
// A *tier* K splits p into q_0 + sum_j q_j T_Kj, with each q_j of degree under K. All the q_j are
// evaluated as one stack by the next smaller tier, and their products are one summed contract,
// which is relinearized once. Below the last tier, one linear op combines the T_n themselves.
//
// The T_n that any step needs come by doubling: T_(m+j) = 2 T_m T_j - T_(m-j), for all j up to a
// power of two m, in one contract. Up to three tiers are chosen among the powers of two, by trying
// them all: the least depth wins, unless it costs half as much again as the cheapest.

#include "dialects/fhe/Views.h"
#include "passes/analysis/Profile.h"
#include "passes/fhe/Passes.h"
#include "passes/fhe/Stacks.h"

#include <bit>
#include <map>
#include <set>

using namespace mlir;

namespace ringsmith::fhe {

#define GEN_PASS_DEF_EXPANDPOLYNOMIALS
#include "passes/fhe/Passes.h.inc"

namespace {

using Series = std::vector<Scalar>;

constexpr size_t maxTiers = 3;
/// Rough costs, against a relinearization's 1.
constexpr double rescaleCost = 0.25, productCost = 0.1;

/// How a batch of polynomials is evaluated.
struct Scheme {
  Scheme(std::vector<Series> batch, ArrayRef<size_t> tiers, bool chebyshev)
      : batch(std::move(batch)) {
    for (; !tiers.empty(); tiers = tiers.drop_front())
      if (split(tiers, chebyshev))
        return;
    bool fractions = false;
    for (const Series &series : this->batch)
      for (size_t n = 1; n < series.size(); ++n)
        if (series[n] != Scalar(0)) {
          powers.insert(n);
          fractions |= !isWhole(series[n]);
        }
    depth = (powers.empty() ? 0 : llvm::Log2_64_Ceil(*powers.rbegin())) + (fractions ? 1 : 0);
    cost = fractions ? rescaleCost * static_cast<double>(this->batch.size()) : 0;
  }

  /// Splits by the first of `tiers`, unless no q_j but q_0 would depend on x.
  bool split(ArrayRef<size_t> tiers, bool chebyshev) {
    const size_t tier = tiers.front();
    std::vector<Series> rests = batch;
    std::set<size_t> used;
    bool varies = false;
    for (Series &rest : rests) {
      rest.resize(llvm::alignTo(rest.size(), tier));
      for (size_t n = rest.size(); n-- > tier;) {
        if (rest[n] == Scalar(0))
          continue;
        const size_t i = n % tier;
        used.insert(n - i);
        varies |= i > 0;
        if (chebyshev && i > 0) {
          rest[n - 2 * i] -= rest[n];
          rest[n] *= 2;
        }
      }
    }
    if (!varies)
      return false;
    giants.assign(used.begin(), used.end());
    std::vector<Series> lows, highs;
    for (const Series &rest : rests) {
      lows.push_back(ArrayRef(rest).take_front(tier).vec());
      for (const size_t giant : giants)
        highs.push_back(ArrayRef(rest).slice(giant, tier).vec());
    }
    cost = static_cast<double>(lows.size()) + productCost * static_cast<double>(highs.size());
    low = std::make_unique<Scheme>(std::move(lows), tiers.drop_front(), chebyshev);
    high = std::make_unique<Scheme>(std::move(highs), tiers.drop_front(), chebyshev);
    depth = std::max(low->depth, std::max(high->depth, llvm::Log2_64_Ceil(giants.back())) + 1);
    cost += low->cost + high->cost;
    for (const std::set<size_t> *needed : {&used, &low->powers, &high->powers})
      powers.insert(needed->begin(), needed->end());
    return true;
  }

  std::vector<Series> batch;
  /// The Kj of a split, and the q_0 and the other q_j of each polynomial.
  std::vector<size_t> giants;
  std::unique_ptr<Scheme> low, high;
  /// The T_n that it reads. Their own cost is not in `cost`.
  std::set<size_t> powers;
  unsigned depth = 0;
  double cost = 0;
};

/// `powers`, and those from which they are made.
std::set<size_t> withFactors(std::set<size_t> powers, bool chebyshev) {
  for (auto n = powers.rbegin(); n != powers.rend() && *n > 1; ++n) {
    const size_t m = std::bit_floor(*n - 1);
    const size_t j = *n - m;
    powers.insert({m, j, chebyshev && j < m ? m - j : j});
  }
  return powers;
}

Scheme chooseScheme(const Series &series, bool chebyshev) {
  struct Candidate {
    SmallVector<size_t, maxTiers> tiers;
    unsigned depth;
    double cost;
  };
  std::vector<Candidate> candidates;
  for (size_t mask = 0; mask < std::bit_ceil(series.size()); mask += 2) {
    if (static_cast<size_t>(std::popcount(mask)) > maxTiers)
      continue;
    SmallVector<size_t, maxTiers> tiers;
    for (size_t rest = mask; rest != 0; rest -= tiers.back())
      tiers.push_back(std::bit_floor(rest));
    const Scheme scheme({series}, tiers, chebyshev);
    const auto powers = static_cast<double>(withFactors(scheme.powers, chebyshev).size());
    candidates.push_back({tiers, scheme.depth, scheme.cost + powers});
  }
  const double affordable = 1.5 * std::ranges::min(candidates, {}, &Candidate::cost).cost;
  const Candidate best = std::ranges::min(candidates, {}, [&](const Candidate &candidate) {
    return std::tuple(candidate.cost > affordable, candidate.depth, candidate.cost);
  });
  return {{series}, best.tiers, chebyshev};
}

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
    const Scheme scheme = chooseScheme(series, chebyshev);
    const std::set<size_t> needed = withFactors(scheme.powers, chebyshev);
    for (size_t m = 1; needed.upper_bound(m) != needed.end(); m *= 2)
      doubleFrom(m, {needed.upper_bound(m), needed.upper_bound(2 * m)});
    stacks.finish(evaluate(scheme, {}));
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

  /// The scheme's batch, as a stack with these `leading` axes.
  Stack evaluate(const Scheme &scheme, const Axes &leading) {
    std::vector<Form> forms;
    for (const Series &series : scheme.batch)
      forms.push_back({{}, 0, magnitudeOf(series)});
    if (!scheme.high) {
      for (auto [form, series] : llvm::zip(forms, scheme.batch)) {
        form.constant = series[0];
        for (size_t n = 1; n < series.size(); ++n)
          if (series[n] != Scalar(0))
            form.terms.emplace_back(powers.at(n), series[n]);
      }
      return stacks.combine(leading, forms);
    }

    SmallVector<double> bounds;
    for (auto [whole, low] : llvm::zip(scheme.batch, scheme.low->batch)) {
      Series rest = whole;
      for (auto [coefficient, own] : llvm::zip(rest, low))
        coefficient -= own;
      bounds.push_back(magnitudeOf(rest));
    }
    Axes deeper = leading;
    deeper.append(StackBuilder::axesFor(scheme.giants.size()));
    const Stack highs = evaluate(*scheme.high, deeper);
    const Stack products = stacks.multiply(highs, stackPowers(scheme.giants), /*sum=*/true, bounds);
    const Stack lows = scheme.low->powers.empty() ? Stack() : evaluate(*scheme.low, leading);
    for (auto [number, form] : llvm::enumerate(forms)) {
      form.terms.emplace_back(Layer{products, static_cast<int64_t>(number)}, 1);
      if (lows.value)
        form.terms.emplace_back(Layer{lows, static_cast<int64_t>(number)}, 1);
      else
        form.constant = scheme.low->batch[number][0];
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
