// Level l has the scale D_l, and products there have D_l^2. The rescale divides that by the ratio
// r_l of the two levels' moduli, so D_(l-1) = D_l^2 / r_l. Scales are planned from the bottom, as
// D_l = sqrt(D_(l-1) r_l), where a misfit of the primes halves at each level. From the top it would
// double.
//
// A ratio of 2^40 is no prime under 2^30, and large rings have few primes near 2^20. So two such
// *front* primes are used again and again:
//
//   level   front primes   primes at the back   bits over the level below
//   1       2              0                    20 + 20
//   2       1              2                    30 + 30 - 20
//   3       0              4                    30 + 30 - 20
//   4       2              4                    20 + 20
//
// Each level is then a window of one list. For each number of front primes, the climb keeps the
// best chain that has that many at its top.

#include "passes/schemes/CkksChain.h"

#include "runtime/math/Primes.h"

namespace ringsmith {
namespace {

/// The needs have this many bits to spare, which windows may use: the largest primes fall short
/// of 30.
constexpr double spareBits = 0.25;
/// The largest primes of any ring have at least this many bits.
constexpr double largePrimeBits = maxPrimeBits - 0.03;
/// A prime costs a row in every op, whatever its size. So one fewer is worth most of its bits
/// again.
constexpr double bitsPerPrime = 20;

struct Climber {
  double scaleBits() const { return std::log2(chain.rungs.back().scale.real); }
  double frontBits(uint32_t count) const { return bitsOf(std::span(chain.front).first(count)); }

  /// Adds a level that has `front` of the front primes and a scale of at least `wanted` bits.
  void addLevel(double wanted, uint32_t front, ChainStyle style) {
    const Rung &below = chain.rungs.back();
    const double gainedInFront = frontBits(front) - frontBits(below.front);
    const double missing = std::max(1.0, 2 * wanted - scaleBits()) - gainedInFront;
    Rung rung{.front = front};
    if (missing > 0)
      rung.primes = style.fewPrimes ? pool.largest(std::ceil(missing / largePrimeBits))
                                    : pool.atLeast(missing);

    long double square = below.scale.real;
    for (const uint32_t prime : rung.primes)
      square *= prime;
    for (uint32_t i = 0; i < chain.front.size(); ++i)
      square = square * (i < front ? chain.front[i] : 1) / (i < below.front ? chain.front[i] : 1);
    rung.scale.real = static_cast<double>(std::sqrt(square));
    chain.bits += bitsOf(rung.primes);
    backPrimes += static_cast<double>(rung.primes.size());
    chain.rungs.push_back(std::move(rung));
  }

  /// Its bits, and the primes of its top level.
  double price() const {
    return chain.bits + bitsPerPrime * (backPrimes + chain.rungs.back().front);
  }

  Chain chain;
  PrimePool pool;
  double backPrimes = 0;
};

/// Two primes that make one typical level together; or none, if one prime or two whole ones do
/// that.
std::vector<uint32_t> frontPrimesFor(llvm::ArrayRef<double> scaleBits, PrimePool &pool) {
  std::vector<double> sorted(scaleBits.begin(), scaleBits.end());
  llvm::sort(sorted);
  const double typical = sorted[sorted.size() / 2] - 2 * spareBits;
  if (scaleBits.size() < 4 || typical < maxPrimeBits || typical > 1.7 * maxPrimeBits)
    return {};
  std::vector<uint32_t> front = pool.atLeast(typical / 2);
  llvm::append_range(front, pool.atLeast(typical - bitsOf(front)));
  return front;
}

} // namespace

std::optional<Chain> climb(llvm::ArrayRef<double> scaleBits, double baseBits,
                           const ChainRequest &request, PrimePool &pool,
                           std::optional<double> baseScale) {
  Climber start{
      {.rungs = {{.scale = {baseScale.value_or(std::exp2(scaleBits[0]))}}}, .baseBits = baseBits},
      pool};
  const bool windows = request.style.windows;
  if (windows) {
    start.chain.front = frontPrimesFor(scaleBits, start.pool);
    if (start.chain.front.empty())
      return std::nullopt;
  }
  start.chain.bits = baseBits + bitsOf(start.chain.front);

  std::vector<Climber> best{start};
  const auto cheapest = [&]() -> Climber & {
    return *std::ranges::min_element(best, {}, &Climber::price);
  };
  for (auto [level, wanted] : llvm::enumerate(scaleBits.drop_front())) {
    if (Chain &chain = cheapest().chain; chain.bits > request.maxBits) {
      chain.bits += std::accumulate(scaleBits.begin() + level + 1, scaleBits.end(), 0.0);
      return std::move(chain);
    }
    std::vector<Climber> next;
    for (uint32_t front = 0; front <= start.chain.front.size(); ++front) {
      std::vector<Climber> tries = best;
      for (Climber &climber : tries)
        climber.addLevel(wanted - (windows ? spareBits : 0), front, request.style);
      // A scale that is larger than needed saves as many bits at the next level.
      next.push_back(std::move(*std::ranges::min_element(tries, {}, [](const Climber &climber) {
        return climber.price() - climber.scaleBits();
      })));
    }
    best = std::move(next);
  }
  pool = cheapest().pool;
  return cheapest().chain;
}

} // namespace ringsmith
