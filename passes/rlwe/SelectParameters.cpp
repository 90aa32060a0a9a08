// Selects primes, scales and key-switching digits, for the ring that the module names.
//
// 1. The scheme proposes a chain from its noise rules, once with the fewest primes and once with
// the
//    fewest bits. Level 0 takes what the results need, or all that is left of a pinned log Q.
// 2. Each way to cut the chain into digits, with a P to match, is a candidate if it is within the
//    security table. Fewer digits are faster, but need a larger P.
// 3. The cheapest candidate whose noise, with its true primes, is within bounds wins. If none is,
//    the schemes' estimates get more slack and all starts again.

#include "passes/rlwe/Cost.h"
#include "passes/rlwe/Passes.h"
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

class Selector {
public:
  Selector(ModuleOp module, bool secure)
      : module(module), circuit(circuitOf(module)), options(module), unset(module),
        proposer(makeScheme(module)), judge(makeScheme(module)), depth(depthOf(circuit)),
        switchesKeys(!keysOf(circuit).empty()), secure(secure),
        limit(secure ? maxModulusBits(unset.ring.degree, options.security) : largestModulusBits) {}

  LogicalResult run() {
    for (const double slack : {0, 1, 2, 4, 8, 16, 32, 64}) {
      std::vector<std::pair<double, Setting>> candidates;
      neededBits = INFINITY;
      for (const bool wide : {true, false})
        addCandidates({depth, wide, slack, largestModulusBits}, candidates);
      if (candidates.empty())
        return refuse();
      if (slack == 0 && failed(proposer->checkPrecision()))
        return failure();

      llvm::stable_sort(candidates, llvm::less_first());
      for (const Setting &candidate : llvm::make_second_range(candidates))
        if (isQuietEnough(candidate)) {
          candidate.attachTo(module);
          return success();
        }
    }
    InFlightDiagnostic error =
        emitError(circuit.getLoc(), "no parameters keep this circuit's noise within bounds");
    error.attachNote() << (options.logP || options.digits
                               ? "raise log_p= or digits=, or leave them to the compiler"
                               : "loosen tolerance=, or narrow the inputs' ranges");
    return error;
  }

private:
  void addCandidates(const ChainRequest &request,
                     std::vector<std::pair<double, Setting>> &candidates) {
    PrimePool pool(unset);
    const Chain chain = proposer->proposeChain(request, pool);
    const double leastQ = chain.bits + std::max(0.0, pool.leastBits() - chain.baseBits);
    const double leastP = !switchesKeys ? 0 : options.logP.value_or(std::ceil(pool.leastBits()));
    const double bitsOfQ = options.logQ ? *options.logQ : leastQ;
    if (std::max(leastQ, bitsOfQ) + leastP < neededBits || leastQ < neededQ) {
      neededBits = std::max(leastQ, bitsOfQ) + leastP;
      neededQ = leastQ;
      double left = limit - leastP - std::max(chain.baseBits, pool.leastBits());
      const auto fits = [&](ArrayRef<uint32_t> primes) { return (left -= bitsOf(primes)) >= 0; };
      allowedDepth = ArrayRef(chain.primes).drop_front().take_while(fits).size();
    }
    if (leastQ > bitsOfQ || bitsOfQ + leastP > limit)
      return;

    Setting setting = unset;
    std::vector<uint32_t> &primes = setting.ring.primes;
    primes = options.logQ ? pool.atMost(bitsOfQ - (chain.bits - chain.baseBits))
                          : pool.atLeast(chain.baseBits);
    if (primes.empty())
      return;
    for (auto [own, scale] : llvm::zip(chain.primes, chain.scales)) {
      llvm::append_range(primes, own);
      setting.levels.push_back({static_cast<uint32_t>(primes.size()), scale});
    }
    for (Setting &candidate : withDigits(setting, pool)) {
      const double bits = bitsOf(candidate.ring.primes);
      if (bits > limit)
        continue;
      const bool inTable = bits <= maxModulusBits(unset.ring.degree, options.security);
      candidate.security = inTable && judge->weakness().empty() ? options.security : 0;
      judge->complete(candidate);
      judge->setting = candidate;
      candidates.emplace_back(costOf(circuit, *judge), std::move(candidate));
    }
  }

  /// P may be smaller than a digit, if noise has room. That of a product often has a prime's worth.
  std::vector<Setting> withDigits(const Setting &chain, const PrimePool &pool) const {
    if (!switchesKeys)
      return {chain};
    const uint32_t length = chain.primes();
    std::vector<Setting> settings;
    for (uint32_t count = 1; count <= length; ++count) {
      const uint32_t size = llvm::divideCeil(length, count);
      if (options.digits ? count != std::min(*options.digits, length)
                         : count != llvm::divideCeil(length, size))
        continue;
      Setting setting = chain;
      double digitBits = 0;
      for (uint32_t digit = 0, begin = 0; digit < count; ++digit) {
        const uint32_t end = begin + llvm::divideCeil(length - begin, count - digit);
        digitBits =
            std::max(digitBits, bitsOf(ArrayRef(chain.ring.primes).slice(begin, end - begin)));
        setting.digitEnds.push_back(begin = end);
      }

      const double whole = std::ceil(digitBits / maxPrimeBits) * maxPrimeBits;
      const double room = limit - bitsOf(chain.ring.primes);
      std::set<double> sizes{std::min(whole, room), std::min(whole - maxPrimeBits, room)};
      if (options.logP)
        sizes = {static_cast<double>(*options.logP)};
      for (const double bits : sizes) {
        const std::vector<uint32_t> special = PrimePool(pool).atMost(bits);
        const bool hopeless = bits < digitBits - 2 * maxPrimeBits && !options.digits;
        if (special.empty() || hopeless)
          continue;
        settings.push_back(setting);
        settings.back().specialPrimes = special.size();
        llvm::append_range(settings.back().ring.primes, special);
      }
    }
    return settings;
  }

  bool isQuietEnough(const Setting &candidate) {
    judge->setting = candidate;
    const NoiseAnalysis analysis(*judge, circuit);
    return llvm::all_of(circuit.front().getTerminator()->getOpOperands(), [&](OpOperand &result) {
      return judge->judge(result.getOperandNumber(), analysis.worst(result.get())).share <= 1;
    });
  }

  LogicalResult refuse() {
    const auto needed = static_cast<int64_t>(std::min(std::ceil(neededBits), 1e15));
    module->setAttr(neededBitsAttrName, Builder(module).getI64IntegerAttr(needed));
    // The last op to spend a level is the deepest.
    Location deepest = circuit.getLoc();
    for (const Value value : ciphertextsOf(circuit))
      if (typeOf(value).getRaised() && isa<DotOp>(value.getDefiningOp()))
        deepest = value.getLoc();

    const std::string standard =
        secure ? llvm::formatv("{0}-bit security", options.security).str() : "the largest modulus";
    InFlightDiagnostic error = emitError(deepest);
    if (options.logQ && neededQ > *options.logQ)
      error << llvm::formatv("this circuit needs {0} bits of modulus; log_q={1} allows {1}",
                             static_cast<int64_t>(std::ceil(neededQ)), *options.logQ);
    else if (options.ringDegree || options.logQ || options.logP)
      error << llvm::formatv("this circuit needs {0} bits of modulus; {1} allows {2} at ring "
                             "degree {3}",
                             std::max<int64_t>(needed, limit + 1), standard,
                             static_cast<int>(limit), unset.ring.degree);
    else
      error << llvm::formatv("this product reaches depth {0}; {1} allows {2} at this {3}", depth,
                             standard, std::min<size_t>(allowedDepth, depth - 1),
                             unset.plain.exact() ? "range" : "tolerance");

    if (options.ringDegree || options.logQ || options.logP)
      error.attachNote() << "leave parameters= to the compiler, or raise them"
                         << (secure ? "; insecure=True allows those below security=" : "");
    if (!unset.plain.exact())
      error.attachNote() << "loosen tolerance=, narrow the inputs' ranges, or use rs.assume";
    else
      error.attachNote() << "use fewer products in a row, or narrower values";
    return error;
  }

  ModuleOp module;
  func::FuncOp circuit;
  Options options;
  /// The setting as it came, with no primes.
  Setting unset;
  std::unique_ptr<Scheme> proposer, judge;
  unsigned depth;
  bool switchesKeys, secure;
  double limit;
  /// What the leanest chain takes, with P and without it, and how many of its levels fit.
  double neededBits = 0, neededQ = 0;
  size_t allowedDepth = 0;
};

struct SelectParameters : impl::SelectParametersBase<SelectParameters> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(Selector(getOperation(), secure).run()))
      signalPassFailure();
  }
};

} // namespace
} // namespace ringsmith::rlwe
