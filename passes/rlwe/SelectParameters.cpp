// Selects primes, scales and keys, for the circuit's ring.
//
// 1. The scheme proposes a chain from its noise rules, once in each style. Level 0 takes what the
//    results need, or all that is left of a pinned log Q, or what a bootstrap needs.
// 2. Each way to cut the highest keys' primes into digits, with a P to match, is a candidate if the
//    security table allows it. Fewer digits are faster, but need a larger P.
// 3. The cheapest candidate whose noise, with its true primes, is within bounds wins. If none is,
//    the schemes' estimates get more slack and all starts again.

#include "passes/rlwe/Keys.h"
#include "passes/rlwe/Passes.h"
#include "passes/rlwe/Price.h"
#include "passes/schemes/NoiseAnalysis.h"
#include "runtime/math/Primes.h"
#include "runtime/math/Security.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace ringsmith::rlwe {

#define GEN_PASS_DEF_SELECTPARAMETERS
#include "passes/rlwe/Passes.h.inc"

namespace {

/// The largest ring's limit. It holds for insecure parameters too, which so never run out of
/// primes.
constexpr double largestModulusBits = 3523;

/// The setting with a chain's primes in one list: those in front, the `base`, and each level's.
rs::Setting layOut(rs::Setting setting, const Chain &chain, ArrayRef<uint32_t> base) {
  std::vector<uint32_t> &primes = setting.ring.primes;
  const uint32_t front = std::ranges::max(chain.rungs, {}, &Rung::front).front;
  llvm::append_range(primes, llvm::reverse(ArrayRef(chain.front).take_front(front)));
  llvm::append_range(primes, base);
  for (const Rung &rung : chain.rungs) {
    llvm::append_range(primes, rung.primes);
    setting.levels.push_back(
        {{front - rung.front, static_cast<uint32_t>(primes.size())}, rung.scale});
  }
  return setting;
}

/// How many of a chain's levels, from level 1 up, fit into so many `bits` beside its front primes.
size_t levelsWithin(const Chain &chain, double bits) {
  double left = bits - bitsOf(chain.front);
  const auto fits = [&](const Rung &rung) { return (left -= bitsOf(rung.primes)) >= 0; };
  return ArrayRef(chain.rungs).drop_front().take_while(fits).size();
}

/// Settings, each with the rank of its price.
using Candidates = std::vector<std::pair<std::pair<double, double>, rs::Setting>>;

class Selector {
public:
  Selector(rs::CircuitOp circuit, bool secure)
      : circuit(circuit), options(circuit.getOptions()), unset(circuit),
        proposer(makeScheme(circuit)), judge(makeScheme(circuit)), depth(topLevelOf(circuit)),
        demands(demandsOf(circuit, *judge)), secure(secure),
        limit(secure ? maxModulusBits(unset.ring.degree, options.getSecurity())
                     : largestModulusBits) {
    circuit.walk([&](ModRaiseOp op) { unset.sparseWeight = op.getWeight(); });
  }

  LogicalResult run() {
    if (secure && unset.sparseWeight != 0 &&
        maxSparseModulusBits(unset.ring.degree, unset.sparseWeight, options.getSecurity()) == 0)
      return emitError(circuit.getLoc())
             << "no sparse secret is known to give " << options.getSecurity()
             << "-bit security at ring degree " << unset.ring.degree;
    for (const double slack : {0, 1, 2, 4, 8, 16, 32, 64}) {
      Candidates candidates;
      neededBits = INFINITY;
      for (const bool windows : {false, true})
        for (const bool fewPrimes : {true, false})
          addCandidates({depth, {fewPrimes, windows}, slack, largestModulusBits}, candidates);
      if (candidates.empty())
        return refuse();
      if (slack == 0 && failed(proposer->checkPrecision()))
        return failure();

      llvm::stable_sort(candidates, llvm::less_first());
      if (const rs::Setting *chosen = firstQuiet(candidates)) {
        judge->setting = *chosen;
        judge->setting.keys = *keysInUse(circuit, *judge);
        judge->setting.attachTo(circuit);
        return success();
      }
    }
    InFlightDiagnostic error =
        emitError(circuit.getLoc(), "no parameters keep this circuit's noise within bounds");
    error.attachNote() << (pinsKeys() ? "raise log_p= or digits=, or leave them to the compiler"
                                      : "loosen tolerance=, or narrow the inputs' ranges");
    return error;
  }

  /// If no chain has fitted: what the leanest takes, with P. Otherwise 0.
  double lackingBits = 0;

private:
  bool pinsKeys() const { return options.getLogP() || options.getDigits(); }

  /// By how many bits the largest digit of any key passes its P. Key switches are that much
  /// noisier.
  static double excessOfDigits(const rs::Setting &setting) {
    double excess = -HUGE_VAL;
    for (const SwitchingKey &key : setting.keys)
      excess = std::max(excess,
                        largestDigitBits(key.gadget, setting) - setting.bits(key.gadget.special));
    return excess;
  }

  /// A deep circuit takes long to analyse. So once a candidate fails, its chain is tried with its
  /// quietest keys, and if that fails too, no more.
  const rs::Setting *firstQuiet(const Candidates &candidates) {
    const auto isQuiet = [&](const rs::Setting &setting) {
      judge->setting = setting;
      return isQuietEnough(circuit, *judge);
    };
    std::vector<const rs::Setting *> left, tried;
    for (const rs::Setting &setting : llvm::make_second_range(candidates))
      left.push_back(&setting);
    while (!left.empty() && !isQuiet(*left.front())) {
      const rs::Setting &noisy = *left.front();
      left.erase(left.begin());
      const auto hasItsChain = [&](const rs::Setting *other) {
        return other->levels == noisy.levels;
      };
      const auto others = llvm::filter_to_vector(left, hasItsChain);
      if (others.empty() || llvm::any_of(tried, hasItsChain))
        continue;
      tried.push_back(&noisy);
      if (!isQuiet(*std::ranges::min(others, {}, [](auto *own) { return excessOfDigits(*own); })))
        llvm::erase_if(left, hasItsChain);
    }
    return left.empty() ? nullptr : left.front();
  }

  void addCandidates(const ChainRequest &request, Candidates &candidates) {
    // A pinned log Q is that of the inputs, and a window's would be less than the chain's.
    // Inputs never have the primes of a bootstrap, so there it is only a limit.
    const std::optional<uint32_t> logQ = options.getLogQ();
    const bool fills = logQ && unset.sparseWeight == 0;
    PrimePool pool(unset);
    const std::optional<Chain> chain =
        fills && request.style.windows ? std::nullopt : proposer->proposeChain(request, pool);
    if (!chain)
      return;
    const double baseBits = std::max(chain->baseBits, pool.leastBits());
    const double leastQ = chain->bits - chain->baseBits + baseBits;
    const double leastP =
        demands.empty() ? 0 : options.getLogP().value_or(std::ceil(pool.leastBits()));
    const double bitsOfQ = fills ? *logQ : leastQ;
    if (const double bits = std::max(leastQ, bitsOfQ) + leastP;
        bits < neededBits || leastQ < neededQ) {
      neededBits = bits;
      neededQ = leastQ;
      allowedDepth = levelsWithin(*chain, limit - leastP - baseBits);
    }
    const bool withinLimits = (!logQ || leastQ <= *logQ) && bitsOfQ + leastP <= limit;
    if (!withinLimits)
      return;

    std::vector<uint32_t> base = chain->base;
    if (base.empty())
      base = fills ? pool.atMost(bitsOfQ - (chain->bits - chain->baseBits))
                   : pool.atLeast(chain->baseBits);
    if (base.empty())
      return;
    for (rs::Setting &candidate : withKeys(layOut(unset, *chain, base), pool)) {
      const bool inTable = candidate.isSecureAt(options.getSecurity());
      if (secure ? !inTable : bitsOf(candidate.ring.primes) > limit)
        continue;
      candidate.security = inTable && judge->weakness().empty() ? options.getSecurity() : 0;
      judge->complete(candidate);
      judge->setting = candidate;
      candidates.emplace_back(priceOf(circuit, *judge).rank(), std::move(candidate));
    }
  }

  /// P may be smaller than a digit, if noise has room. That of a product often has a prime's worth.
  std::set<double> sizesOfP(double digitBits, double room) const {
    std::set<double> sizes;
    const double whole = std::ceil(digitBits / maxPrimeBits) * maxPrimeBits;
    if (options.getLogP())
      sizes = {static_cast<double>(*options.getLogP())};
    else
      sizes = {std::min(whole, room), std::min(whole - maxPrimeBits, room)};
    if (!options.getDigits())
      std::erase_if(sizes, [&](double bits) { return bits < digitBits - 2 * maxPrimeBits; });
    return sizes;
  }

  /// The numbers of digits that are worth trying. Each is the fewest for its size of digit: 7
  /// primes are cut into 1, 2, 3, 4 or 7, since 5 and 6 would still have a digit of two.
  SmallVector<uint32_t> digitCounts(uint32_t primes) const {
    if (const std::optional<uint32_t> asked = options.getDigits())
      return {std::min(*asked, primes)};
    return llvm::filter_to_vector(llvm::seq_inclusive(1U, primes), [&](uint32_t count) {
      return count == llvm::divideCeil(primes, llvm::divideCeil(primes, count));
    });
  }

  std::vector<rs::Setting> withKeys(const rs::Setting &chain, const PrimePool &pool) {
    if (demands.empty())
      return {chain};
    const Window primes = primesUpTo(chain, pinsKeys() ? depth : demands.back().level);
    std::vector<rs::Setting> settings;
    for (const uint32_t count : digitCounts(primes.size())) {
      Gadget top = cutIntoDigits(primes, count);
      for (const double bits :
           sizesOfP(largestDigitBits(top, chain), limit - bitsOf(chain.ring.primes))) {
        const std::vector<uint32_t> special = PrimePool(pool).atMost(bits);
        if (special.empty())
          continue;
        rs::Setting &setting = judge->setting = chain;
        setting.specialPrimes = special.size();
        llvm::append_range(setting.ring.primes, special);
        top.special = {setting.q().end, setting.all().end};
        setting.keys =
            chooseKeys(demands, top, pinsKeys() ? Bands::One : Bands::Fastest, *judge, options);
        settings.push_back(setting);
        if (!pinsKeys() && (options.getMaxKeyBytes() || options.getMaxPeakBytes()))
          settings.emplace_back(setting).keys =
              chooseKeys(demands, top, Bands::Smallest, *judge, options);
      }
    }
    return settings;
  }

  LogicalResult refuse() {
    lackingBits = std::min(std::ceil(neededBits), 1e15);
    const auto needed = static_cast<int64_t>(lackingBits);
    // The last op to spend a level is the deepest.
    Location deepest = circuit.getLoc();
    for (const Value value : ciphertextsOf(circuit))
      if (isa_and_present<DotOp, LinearTransformOp>(value.getDefiningOp()))
        deepest = value.getLoc();

    const bool isPinned = options.getRingDegree() || options.getLogQ() || options.getLogP();
    const std::string standard =
        secure ? llvm::formatv("{0}-bit security", options.getSecurity()).str()
               : "the largest modulus";
    InFlightDiagnostic error = emitError(deepest);
    if (unset.sparseWeight != 0)
      return error << llvm::formatv("a bootstrap would need {0} bits of modulus at ring degree {1}",
                                    options.getLogQ() ? std::llround(std::ceil(neededQ)) : needed,
                                    unset.ring.degree);
    if (options.getLogQ() && neededQ > *options.getLogQ())
      error << llvm::formatv("this circuit needs {0} bits of modulus; log_q={1} allows {1}",
                             static_cast<int64_t>(std::ceil(neededQ)), *options.getLogQ());
    else if (isPinned)
      error << llvm::formatv("this circuit needs {0} bits of modulus; {1} allows {2} at ring "
                             "degree {3}",
                             std::max<int64_t>(needed, limit + 1), standard,
                             static_cast<int>(limit), unset.ring.degree);
    else
      proposer->noteWidestRange(
          error << llvm::formatv("this product reaches depth {0}; {1} allows {2} at this {3}",
                                 depth, standard, std::min<size_t>(allowedDepth, depth - 1),
                                 unset.plain.exact() ? "range" : "tolerance"));

    if (isPinned)
      error.attachNote() << "leave parameters= to the compiler, or raise them"
                         << (secure ? "; insecure=True allows those below security=" : "");
    if (!unset.plain.exact())
      error.attachNote() << "loosen tolerance=, narrow the inputs' ranges, or use rs.assume";
    else
      error.attachNote() << "use fewer products in a row, or narrower values";
    return error;
  }

  rs::CircuitOp circuit;
  rs::OptionsAttr options;
  /// The setting as it came, with no primes.
  rs::Setting unset;
  std::unique_ptr<Scheme> proposer, judge;
  unsigned depth;
  std::vector<Demand> demands;
  bool secure;
  double limit;
  /// What the leanest chain takes, with P and without it, and how many of its levels fit.
  double neededBits = 0, neededQ = 0;
  size_t allowedDepth = 0;
};

struct SelectParameters : impl::SelectParametersBase<SelectParameters> {
  using Base::Base;

  void runOnOperation() override {
    double neededBits = 0;
    if (failed(getOperation().requireRing()) ||
        failed(selectParameters(getOperation(), secure, neededBits)))
      signalPassFailure();
  }
};

} // namespace

LogicalResult selectParameters(rs::CircuitOp circuit, bool secure, double &neededBits) {
  Selector selector(circuit, secure);
  const LogicalResult result = selector.run();
  neededBits = selector.lackingBits;
  return result;
}

} // namespace ringsmith::rlwe
