// An odd polynomial is x q(x^2). Remez's algorithm takes q in the Chebyshev basis of [gap^2, 1],
// which stays well conditioned however narrow that is. It solves for the q that errs equally, and
// in turn up and down, at some points; moves the inner points to the extrema; and repeats.

#include "passes/fhe/Sign.h"

#include <map>
#include <numbers>
#include <span>

namespace ringsmith::fhe {
namespace {

using Real = long double;
using Reals = std::vector<Real>;

struct Kind {
  size_t degree;
  unsigned levels, products;
};
/// Each degree is the highest of its depth. The products include a conjugation.
constexpr std::array<Kind, 4> kinds{{{3, 2, 3}, {7, 3, 5}, {15, 4, 8}, {31, 5, 12}}};
/// Under this gap all stages do alike, and degree 15 gains the most for its cost.
constexpr Real smallGap = 0x1p-8L;
constexpr Kind kindForSmallGaps = kinds[2];
/// What the coefficients lose as doubles, and the least error or gap that stands clear of that.
constexpr Real rounding = 1e-15L, finest = 1e-13L;
/// Noise takes this share of the gap that a stage has opened, or of the width that it has left.
constexpr Real shareOfNoise = 1.0L / 16;

Real cosineOf(Real turns) { return std::cos(std::numbers::pi_v<Real> * turns); }

/// By Clenshaw's rule.
template <typename Coefficients>
Real chebyshevSum(const Coefficients &coefficients, Real x) {
  Real next = 0, after = 0;
  for (const auto &coefficient : llvm::reverse(coefficients))
    after = std::exchange(next, std::real(coefficient) + 2 * x * next - after);
  return next - x * after;
}

/// Gaussian elimination. Each row ends in its right-hand side.
Reals solve(std::vector<Reals> rows) {
  for (size_t i = 0; i < rows.size(); ++i) {
    std::swap(rows[i], *std::ranges::max_element(std::span(rows).subspan(i), {},
                                                 [&](auto &row) { return std::abs(row[i]); }));
    for (Reals &row : rows)
      if (const Real factor = row[i] / rows[i][i]; &row != &rows[i])
        for (auto [entry, pivot] : llvm::zip(row, rows[i]))
          entry -= factor * pivot;
  }
  Reals solution;
  for (auto [i, row] : llvm::enumerate(rows))
    solution.push_back(row.back() / row[i]);
  return solution;
}

class Minimax {
public:
  Minimax(Real gap, size_t degree) : gap(gap), terms((degree + 1) / 2) {}

  /// Fails where the error is lost in rounding.
  bool run() {
    constexpr int mostRounds = 30;
    Reals points;
    for (size_t i = 0; i <= terms; ++i)
      points.push_back(pointAt(static_cast<Real>(i) / terms));
    for (int round = 0; round < mostRounds; ++round) {
      const Real levelled = equalise(points);
      points = extrema();
      if (points.size() != terms + 1)
        return false;
      error = 0;
      for (const Real x : points)
        error = std::max(error, std::abs((*this)(x)-1));
      // Near 1, what counts is the gap that the error leaves.
      if (error - levelled <= 1e-3L * std::min(error, 1 - error))
        return (error += rounding) >= finest;
    }
    return false;
  }

  Real operator()(Real x) const { return x * chebyshevSum(q, mapped(x)); }

  /// Times `factor`, in the Chebyshev basis of [-1, 1].
  Polynomial polynomial(Real factor) const {
    const size_t count = 2 * terms;
    Polynomial result{std::vector<Scalar>(count), /*chebyshev=*/true};
    for (size_t node = 0; node < count; ++node) {
      const Real turns = (node + 0.5L) / count;
      const Real weight = factor * (*this)(cosineOf(turns)) / terms;
      for (size_t n = 1; n < count; n += 2)
        result.coefficients[n] += weight * cosineOf(n * turns);
    }
    return result;
  }

  Real error = 1;

private:
  Real mapped(Real x) const { return (2 * x * x - 1 - gap * gap) / (1 - gap * gap); }
  /// From `gap` at 0 to 1 at 1, as densely as Chebyshev's points lie.
  Real pointAt(Real place) const {
    return std::sqrt(gap * gap + (1 - gap * gap) * (1 - cosineOf(place)) / 2);
  }

  Real equalise(const Reals &points) {
    std::vector<Reals> rows;
    for (const Real x : points) {
      Reals &row = rows.emplace_back(Reals{x, x * mapped(x)});
      while (row.size() < terms)
        row.push_back(2 * mapped(x) * row.back() - row[row.size() - 2]);
      row.insert(row.end(), {rows.size() % 2 == 1 ? 1.0L : -1.0L, 1});
    }
    q = solve(std::move(rows));
    const Real levelled = std::abs(q.back());
    q.pop_back();
    return levelled;
  }

  /// Both ends, and the turning points between them.
  Reals extrema() const {
    constexpr int narrowings = 60;
    const size_t cells = 16 * terms;
    Reals found{gap};
    Real before = gap, x = pointAt(1.0L / cells);
    for (size_t cell = 2; cell <= cells; ++cell) {
      const Real after = pointAt(static_cast<Real>(cell) / cells);
      const Real rise = (*this)(x) - (*this)(before);
      if (rise * ((*this)(after) - (*this)(x)) < 0) {
        Real low = before, high = after;
        for (int i = 0; i < narrowings; ++i) {
          const Real third = (high - low) / 3;
          if (rise * ((*this)(low + third) - (*this)(high - third)) < 0)
            low += third;
          else
            high -= third;
        }
        found.push_back(low);
      }
      before = std::exchange(x, after);
    }
    found.push_back(1);
    return found;
  }

  Real gap;
  size_t terms;
  Reals q;
};

/// A chain that is to go on, and the gap of its next stage.
struct Start {
  SignChain chain;
  Real gap = 0;
};

class ChainSearch {
public:
  explicit ChainSearch(double error) : error(error) {}

  /// Starts are taken by their cost, and one is passed over if a cheaper one had a wider gap.
  std::optional<SignChain> run(Real gap) {
    starts[0] = {{}, gap};
    for (Real widest = 0; !starts.empty() && (!best || starts.begin()->first < best->cost);) {
      const Start start = std::move(starts.extract(starts.begin()).mapped());
      if (start.gap <= widest)
        continue;
      widest = start.gap;
      for (const Kind &kind : kinds)
        if (start.gap >= smallGap || kind.degree == kindForSmallGaps.degree)
          extend(start, kind);
    }
    return best;
  }

private:
  void extend(const Start &start, const Kind &kind) {
    Minimax p(start.gap, kind.degree);
    if (!p.run())
      return;
    SignChain chain = start.chain;
    chain.cost += productsPerLevel * kind.levels + kind.products;
    chain.error = p.error;
    if (p.error <= error) {
      chain.stages.push_back({p.polynomial(1), start.gap});
      if (!best || chain.cost < best->cost)
        best = std::move(chain);
      return;
    }
    const Real ratio = (1 - p.error) / (1 + p.error);
    const Real noise = shareOfNoise * std::min(ratio, 1 - ratio);
    chain.stages.push_back(
        {p.polynomial((1 - noise) / (1 + p.error) / 2), start.gap, static_cast<double>(noise / 2)});
    // On a narrower interval, even the least degree would err by less than can be told.
    const Real gap = std::min(ratio * (1 - noise) - noise, 1 - std::sqrt(8 * finest));
    if (Start &rival = starts[chain.cost]; gap > rival.gap)
      rival = {std::move(chain), gap};
  }

  double error;
  std::map<unsigned, Start> starts;
  std::optional<SignChain> best;
};

/// Rounded down to a power of sqrt 2, so that like ops share one search.
double coarse(double x) { return std::exp2(std::floor(2 * std::log2(x)) / 2); }

/// `first`, and that over each power of `ratio`, for as long as it stays above `end`.
std::vector<double> falling(double first, double end, double ratio) {
  std::vector<double> values;
  while (first > end)
    values.push_back(std::exchange(first, first / ratio));
  return values;
}

/// The least that a chain gives at `x` or above, whatever its noise.
Real leastAt(const SignChain &chain, Real x) {
  for (const SignStage &stage : chain.stages) {
    if (x < -stage.gap)
      return -1 - chain.error;
    x = chebyshevSum(stage.polynomial.coefficients, std::min(x, stage.gap));
    x = &stage == &chain.stages.back() ? x : 2 * (x - stage.allowed);
  }
  return x;
}

} // namespace

size_t SignChain::degree() const {
  size_t product = 1;
  for (const SignStage &stage : stages)
    product = llvm::SaturatingMultiply(product, stage.polynomial.coefficients.size() - 1);
  return product;
}

const std::optional<SignChain> &signChain(double gap, double error) {
  static std::map<std::pair<double, double>, std::optional<SignChain>> known;
  const auto [entry, isNew] = known.try_emplace({coarse(gap), coarse(error)});
  if (isNew && gap >= finest && error >= finest)
    entry->second = ChainSearch(coarse(error)).run(coarse(gap));
  return entry->second;
}

// Inside the gap the sign is far off, but x is small. So the gap may be several times the error.
std::optional<SignChain> cornerChain(double error) {
  constexpr double widestGap = 24, step = 1.03;
  std::optional<SignChain> best;
  for (const double gap :
       falling(std::min(widestGap * error, 0.5), error / 2, std::numbers::sqrt2)) {
    const std::optional<SignChain> &chain = signChain(gap, 2 * error);
    if (!chain || (best && best->cost <= chain->cost))
      continue;
    Real worst = 0;
    for (const Real x : falling(gap, error / 2, step))
      worst = std::max(worst, x * (1 - leastAt(*chain, x / step)) / 2);
    if (worst <= error)
      best = chain;
  }
  return best;
}

} // namespace ringsmith::fhe
