#include "dialects/fhe/PatersonStockmeyer.h"

#include "dialects/rs/Cost.h"

#include <bit>

using llvm::ArrayRef;

namespace ringsmith::fhe {
namespace {

/// Each tier doubles the number of ops.
constexpr int maxTiers = 4;
/// What a level is worth: it slows all the steps here, and some elsewhere.
constexpr double levelFactor = 1.25, levelCost = 2;

void planLinear(Evaluation &plan) {
  bool fractions = false;
  for (const Series &series : plan.batch)
    for (size_t n = 1; n < series.size(); ++n)
      if (series[n] != Scalar(0)) {
        plan.powers.insert(n);
        fractions |= !isWhole(series[n]);
      }
  plan.depth = plan.powers.empty() ? 0 : llvm::Log2_64_Ceil(*plan.powers.rbegin());
  if (fractions) {
    ++plan.depth;
    plan.cost = rs::typicalCosts().rescale * static_cast<double>(plan.batch.size());
  }
}

/// Rewrites each of `batch` so that entry Kj + i is the coefficient of T_i T_Kj, by
/// T_(Kj+i) = 2 T_i T_Kj - T_(Kj-i). Returns the Kj in use, or none if only q_0 depends on x.
std::set<size_t> divide(std::vector<Series> &batch, size_t tier, bool chebyshev) {
  std::set<size_t> giants;
  bool varies = false;
  for (Series &series : batch) {
    series.resize(llvm::alignTo(series.size(), tier));
    for (size_t n = series.size(); n-- > tier;) {
      if (series[n] == Scalar(0))
        continue;
      const size_t i = n % tier;
      giants.insert(n - i);
      varies |= i > 0;
      if (chebyshev && i > 0) {
        series[n - 2 * i] -= series[n];
        series[n] *= 2;
      }
    }
  }
  return varies ? giants : std::set<size_t>();
}

/// Each bit of `tiers` is one. If `peeling`, the batch is one polynomial.
Evaluation planTiers(std::vector<Series> whole, size_t tiers, bool chebyshev,
                     bool peeling = false) {
  Evaluation plan;
  plan.batch = std::move(whole);
  if (peeling) {
    const Series &series = plan.batch.front();
    const size_t size = series.rend() - std::find_if(series.rbegin(), series.rend(),
                                                     [](Scalar c) { return c != Scalar(0); });
    const size_t half = size > 2 ? std::bit_floor(size - 1) : 0;
    tiers = half != 0 ? half | (tiers & (half - 1)) : 0;
  }
  std::vector<Series> batch;
  size_t tier = 0;
  while (tiers != 0 && plan.powers.empty()) {
    tier = std::bit_floor(tiers);
    tiers -= tier;
    batch = plan.batch;
    plan.powers = divide(batch, tier, chebyshev);
  }
  if (plan.powers.empty()) {
    planLinear(plan);
    return plan;
  }

  plan.giants.assign(plan.powers.begin(), plan.powers.end());
  std::vector<Series> lows, highs;
  for (const Series &series : batch) {
    lows.push_back(ArrayRef(series).take_front(tier).vec());
    for (const size_t giant : plan.giants)
      highs.push_back(ArrayRef(series).slice(giant, tier).vec());
  }
  plan.cost = static_cast<double>(lows.size()) +
              rs::typicalCosts().product * static_cast<double>(highs.size());
  plan.low = std::make_unique<Evaluation>(planTiers(std::move(lows), tiers, chebyshev));
  plan.high = std::make_unique<Evaluation>(
      planTiers(std::move(highs), tiers, chebyshev, peeling && plan.giants.size() == 1));
  plan.depth = std::max(plan.low->depth,
                        std::max(plan.high->depth, llvm::Log2_64_Ceil(plan.giants.back())) + 1);
  for (const Evaluation *part : {plan.low.get(), plan.high.get()}) {
    plan.cost += part->cost;
    plan.powers.insert(part->powers.begin(), part->powers.end());
  }
  return plan;
}

Evaluation planWhole(const Series &series, size_t tiers, bool chebyshev, bool peeling) {
  Evaluation plan = planTiers({series}, tiers, chebyshev, peeling);
  for (auto n = plan.powers.rbegin(); n != plan.powers.rend() && *n > 1; ++n) {
    const size_t m = std::bit_floor(*n - 1);
    const size_t j = *n - m;
    plan.powers.insert({m, j, chebyshev && j < m ? m - j : j});
    plan.cost += 1;
  }
  return plan;
}

} // namespace

Evaluation chooseEvaluation(const Series &series, bool chebyshev) {
  struct Candidate {
    size_t tiers;
    bool peeling;
    unsigned depth;
    double cost;
  };
  std::vector<Candidate> candidates;
  for (size_t tiers = 0; tiers < std::bit_ceil(series.size()); tiers += 2)
    for (const bool peeling : {false, true})
      if (std::popcount(tiers) + (peeling ? 2 : 0) <= maxTiers) {
        const Evaluation plan = planWhole(series, tiers, chebyshev, peeling);
        candidates.push_back({tiers, peeling, plan.depth, plan.cost});
      }
  const double affordable =
      levelFactor * std::ranges::min(candidates, {}, &Candidate::cost).cost + levelCost;
  const Candidate best = std::ranges::min(candidates, {}, [&](const Candidate &candidate) {
    return std::tuple(candidate.cost > affordable, candidate.depth, candidate.cost);
  });
  return planWhole(series, best.tiers, chebyshev, best.peeling);
}

} // namespace ringsmith::fhe
