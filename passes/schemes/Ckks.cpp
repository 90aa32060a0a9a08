// CKKS: the phase is the message times a real scale, and noise is error in the message.
//
// Only results need to fit their modulus: every op respects congruence, so a value on the way may
// wrap.

#include "passes/schemes/CkksChain.h"
#include "passes/schemes/NoiseAnalysis.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace ringsmith {
namespace {

/// The relative errors of an encoder in double precision, and of a weight, which has been rounded
/// to a double up to twice, times a ratio of two scales.
constexpr long double encoderPrecision = 0x1p-48L, doublePrecision = 0x1p-51L;
constexpr double maxScaleBits = 200;
/// The size of level at which bootstraps are published.
constexpr double bareScaleBits = 40;

/// Flooding stays within this many deviations.
constexpr long double floodingTail = 11;

/// Each level has two accounts: for the noise that is added at its scale, and for the rounding of
/// the weights that raise values there.
rs::Account noiseAccount(unsigned level) { return 2 * level + 1; }
rs::Account weightAccount(unsigned level) { return 2 * level + 2; }

class Ckks : public Scheme {
public:
  Ckks(rs::Setting setting, rs::CircuitOp circuit)
      : Scheme(std::move(setting), circuit), sharing(circuit.getOptions().getShareResults()),
        keyNoiseWeight(sharing ? floodingTail * floodingRatio(floodingBits()) : 1) {}

  /// An earlier manifest may have room for the noise of one slot only.
  double floodingBits() const override {
    return 30 - (circuit.getEarlier() ? std::log2(noiseSlots()) : 0);
  }

  Scale scaleOf(Type type) const override {
    const double scale = setting.levels[type.getLevel()].scale.real;
    return {.real = type.getRaised() ? scale * scale : scale};
  }
  Scale ratio(Type from, Type to) const override {
    long double scale = scaleOf(from).real;
    if (descends(from, to))
      scale *=
          descentFactor(from, to) * setting.product(primesOf(to)) / setting.product(primesOf(from));
    return {.real = static_cast<double>(scaleOf(to).real / scale)};
  }
  long double encodeScalar(long double weight, Scale ratio) const override {
    return std::rint(weight * ratio.real);
  }

  // The client rounds to nearest, and at worst all those errors add up.
  Sources fresh(Type type, long double magnitude) const override {
    return {inPhase(setting.ring.degree / 2.0L + keyNoiseWeight * encryptionNoise(), type),
            {magnitude * encoderPrecision}};
  }
  Sources addend(Type type, long double magnitude) const override {
    return {inPhase(plaintextRounding(setting.ring.degree / 2), type),
            {magnitude * encoderPrecision}};
  }
  Multiplier scalar(long double weight, Type from, Type to) const override {
    const long double size = std::abs(weight);
    if (from.getLevel() == to.getLevel() && from.getRaised() == to.getRaised() &&
        weight == std::rint(weight))
      return {size};
    return {size, {inWeight(0.5, from, to), {size * doublePrecision}}};
  }
  Multiplier plaintext(long double magnitude, uint32_t period, Type from, Type to) const override {
    return {magnitude,
            {inWeight(plaintextRounding(period), from, to), {magnitude * encoderPrecision}}};
  }
  Effect rescale(Type /*from*/, Type to, long double magnitude) const override {
    return {.added = {rounding(to), {magnitude * doublePrecision}}};
  }
  rlwe::Source rounding(Type type) const override {
    return inPhase(keyNoiseWeight * roundingNoise(), type);
  }
  rlwe::Source keySwitch(Type type, unsigned level, const Gadget *gadget) const override {
    return inPhase(keyNoiseWeight * (keyNoise(level, gadget) + roundingNoise()), type);
  }

  NoiseVerdict judge(rlwe::OutputOp output, Noise noise) const override {
    const long double allowed = allowance(output);
    const Type type = output.getValue().getType();
    const bool fits =
        setting.bits(primesOf(type)) >= bitsToHold(output, std::log2(scaleOf(type).real));
    return {fits ? (noise.error + noise.magnitude * encoderPrecision) / allowed : INFINITY,
            std::ilogb(allowed) + 1, sharing ? static_cast<double>(allowed / floodingTail) : 0};
  }
  double errorBits(Noise noise, Type /*type*/) const override {
    return static_cast<double>(std::log2(noise.error));
  }

  LogicalResult checkPrecision() override {
    auto [share, output] = leastPrecise;
    if (share < 0.9)
      return success();
    const auto tolerance = static_cast<double>(allowance(output));
    InFlightDiagnostic error =
        emitError(output.getValue().getLoc())
        << llvm::formatv("the tolerance leaves {0:e1} for this result, but encoding in double "
                         "precision alone may err by {1:e1}",
                         tolerance, static_cast<double>(share * tolerance));
    noteWidestRange(error);
    error.attachNote() << "loosen tolerance=, or narrow the inputs' ranges, or use rs.assume";
    return error;
  }

  void noteWidestRange(InFlightDiagnostic &error) const override {
    // A narrower one costs each level only a few bits.
    constexpr double wide = 100;
    if (widest.first >= wide)
      error.attachNote(widest.second.getLoc())
          << llvm::formatv("the widest range reaches {0:e1}", static_cast<double>(widest.first));
  }

  std::optional<Chain> proposeChain(const ChainRequest &request, PrimePool &pool) override {
    if (needs.empty())
      measureNeeds(request.depth);
    auto bits = llvm::map_to_vector(
        needs, [&](const Need &need) { return need.scaleBits + request.slack; });
    while (true) {
      PrimePool trial = pool;
      std::optional<Chain> chain = raise ? climbToRaise(bits, request, trial)
                                         : climb(bits, baseBitsFor(bits[0]), request, trial);
      if (!chain || chain->bits > request.maxBits ||
          !raiseForWeights(bits, *chain, request.slack)) {
        pool = trial;
        return chain;
      }
    }
  }

private:
  struct Need {
    /// The bits of a level's scale, and of the scale of the weights that raise values there.
    double scaleBits = 0, weightBits = 0;
    /// The highest level from which weights take operands to this one.
    unsigned highestOperand = 0;
  };

  unsigned failureBits() const override { return 40; }

  double baseBitsFor(double scaleBits) const {
    double bits = 0;
    for (const rlwe::OutputOp output : circuit.getOps<rlwe::OutputOp>())
      bits = std::max(bits, bitsToHold(output, scaleBits) + 1);
    return bits;
  }

  /// ModRaise has fixed the ratio of level 0's modulus to its scale, so the primes come first. Its
  /// result is at a top level with that same scale, and with no primes of its own.
  std::optional<Chain> climbToRaise(ArrayRef<double> wanted, const ChainRequest &request,
                                    PrimePool &pool) {
    const double modulus = raise.getModulus();
    const std::vector<uint32_t> base =
        pool.atLeast(std::max(wanted.front(), wanted.back()) + std::log2(modulus));
    const auto scale = static_cast<double>(
        std::accumulate(base.begin(), base.end(), 1.0L, std::multiplies<>()) / modulus);
    std::vector<double> bits = wanted.drop_back();
    bits[0] = std::log2(scale);
    std::optional<Chain> chain = climb(bits, bitsOf(base), request, pool, scale);
    if (chain) {
      chain->base = base;
      chain->rungs.push_back({{}, {scale}, chain->rungs.back().front});
    }
    return chain;
  }

  /// The squared norm of a ciphertext's noise, in units of the squared bound on one slot's.
  double noiseSlots() const {
    return static_cast<double>(std::max(1.0L, setting.ring.degree / (2 * tailExponent())));
  }
  /// Flooding hides the noise in 2^10 ciphertexts to s statistical bits if its deviation is
  /// sqrt(12 * 2^10) * 2^(s/2) times the norm of one's noise.
  long double floodingRatio(double bits) const {
    return std::sqrt(12 * std::exp2(10 + bits) * noiseSlots());
  }

  /// The error that a result may have. Flooding takes half the tolerance at most, and has a
  /// deviation that is a power of two, which tells nothing of the constants.
  long double allowance(rlwe::OutputOp output) const {
    const long double tolerance = *output.getTolerance();
    return sharing ? floodingTail * std::exp2(std::ilogb(tolerance / (2 * floodingTail)))
                   : tolerance;
  }
  /// A sign, and a bit to spare, so that garbage is out of bounds.
  static double bitsToHold(rlwe::OutputOp output, double scaleBits) {
    return scaleBits + output.getBoundBits() + 2;
  }

  /// What an error in a phase, or in an encoded weight, is worth in the message.
  rlwe::Source inPhase(long double error, Type type) const {
    return {error / scaleOf(type).real, noiseAccount(type.getLevel())};
  }
  rlwe::Source inWeight(long double error, Type from, Type to) const {
    return {error / ratio(from, to).real, weightAccount(to.getLevel())};
  }

  /// A plaintext of that period has twice as many coefficients. The encoder rounds each up or down
  /// at random, so whatever the values, the errors are independent, under 1, and of variance 1/4 at
  /// most.
  long double plaintextRounding(uint32_t period) const {
    const long double count = 2.0L * period;
    return std::min(count, gaussian() * std::sqrt(count / 4));
  }

  /// Finds the scale that each level needs.
  ///
  /// Every error but floating point's is inverse to a scale. So the circuit is analysed once, with
  /// a scale of 2^500 at each level, and the error analysis says by what factor each account may
  /// grow until all together fill the tolerance. If level 3's noise may grow by 2^462, that level
  /// needs a scale of 2^38. Needs are rounded up to whole bits, with some to spare, so that they
  /// tell little of the constants and suit slightly different ones too.
  void measureNeeds(unsigned depth) {
    constexpr double trialBits = 500;
    // A weight's rounding is far below noise, so a small portion of the tolerance costs it little.
    constexpr long double weightsPortion = 1.0L / 8;
    setting.levels.assign(depth + 1, {Window(), {std::exp2(trialBits)}});
    NoiseAnalysis analysis(*this, circuit);
    noteExtremes(analysis);
    Ledger portions;
    for (unsigned level = 0; level <= depth; ++level) {
      portions[noiseAccount(level)] = 1 - weightsPortion;
      portions[weightAccount(level)] = weightsPortion;
    }
    const Ledger factors = analysis.errors.share(circuit, tolerancesBy(analysis), portions);
    const auto bitsFor = [&](rs::Account account) {
      const auto bits = static_cast<double>(trialBits - std::log2(factors.at(account)));
      return std::isnan(bits) ? maxScaleBits
                              : std::clamp(std::ceil(bits + 0.25), 1.0, maxScaleBits);
    };
    for (unsigned level = 0; level <= depth; ++level)
      needs.push_back({bitsFor(noiseAccount(level)), bitsFor(weightAccount(level))});

    circuit.walk([&](rlwe::ModRaiseOp op) { raise = op; });
    if (circuit.getOptions().getBareLevels())
      circuit.walk([&](rlwe::BootstrapOp op) {
        for (unsigned level = op.getType().getLevel(); level > op.getInput().getType().getLevel();
             --level)
          needs[level].scaleBits = std::max(needs[level].scaleBits, bareScaleBits);
      });
    findHighestOperands();
  }

  void findHighestOperands() {
    for (const Value value : rlwe::ciphertextsOf(circuit))
      if (const Type type = rlwe::typeOf(value);
          type.getRaised() && rlwe::weighs(value.getDefiningOp()))
        for (const Value operand : rlwe::ciphertextOperands(value.getDefiningOp())) {
          unsigned &highest = needs[type.getLevel()].highestOperand;
          highest = std::max(highest, rlwe::typeOf(operand).getLevel());
        }
  }

  /// Finds what the refusals name. At the trial's scales only floating point errs.
  void noteExtremes(const NoiseAnalysis &trial) {
    for (rlwe::CiphertextOpInterface op : circuit.getOps<rlwe::CiphertextOpInterface>())
      if (const long double size = trial.worst(op->getResult(0)).magnitude; size >= widest.first)
        widest = {size, op->getResult(0)};
    for (rlwe::OutputOp output : circuit.getOps<rlwe::OutputOp>()) {
      const Noise noise = trial.worst(output.getValue());
      if (const long double share =
              (noise.error + noise.magnitude * encoderPrecision) / allowance(output);
          !(share <= leastPrecise.first))
        leastPrecise = {share, output};
    }
  }

  /// Those of the results, of the polynomials' inputs, of cuts, and of the first of two passes.
  std::vector<Tolerance> tolerancesBy(const NoiseAnalysis &trial) const {
    std::vector<Tolerance> tolerances;
    const auto allow = [&](Value value, long double error) {
      tolerances.push_back({value, rs::Amounts(rlwe::batchOf(value), error)});
    };
    // If decoding takes more than nine tenths, `checkPrecision` refuses the circuit.
    for (rlwe::OutputOp output : circuit.getOps<rlwe::OutputOp>()) {
      const long double allowed = allowance(output);
      const long double decoding = trial.worst(output.getValue()).magnitude * encoderPrecision;
      allow(output.getValue(), std::max(allowed - decoding, allowed / 10));
    }
    circuit.walk([&](rlwe::PolynomialOp op) { allow(op.getInput(), op.getHarmlessError()); });
    for (rlwe::AssumeOp cut : cutsOf(circuit))
      allow(cut.getInput(), *cut.getTolerance());
    DenseSet<Value> passes;
    circuit.walk([&](rlwe::BootstrapOp op) {
      if (op.getPasses().size() > 1 && passes.insert(op.getPass(0)).second)
        allow(rs::yieldedBy(op.getPass(0))[0], op.getHarmlessError());
    });
    return tolerances;
  }

  /// A weight that takes an operand from level k to level l has the scale D_l^2 / D_k. Where
  /// `chain` leaves that too small, this raises the `bits` of D_l, and returns true. Each time at
  /// least halves what is missing.
  bool raiseForWeights(MutableArrayRef<double> bits, const Chain &chain, double slack) const {
    const auto scaleBits = [&](size_t level) { return std::log2(chain.rungs[level].scale.real); };
    bool raised = false;
    // Under the level of ModRaise, nothing is weighed but its result.
    for (size_t level = 1; level < needs.size(); ++level)
      for (size_t from = raise && level + 2 == needs.size() ? level + 1 : level;
           from <= needs[level].highestOperand; ++from) {
        const double least = (needs[level].weightBits + slack + scaleBits(from)) / 2;
        if (scaleBits(level) < least) {
          bits[level] = std::max(bits[level], std::ceil(least + 0.5));
          raised = true;
        }
      }
    return raised;
  }

  bool sharing;
  /// Under flooding, noise that depends on the key counts as the flooding that will hide it.
  long double keyNoiseWeight;
  std::vector<Need> needs;
  /// One of the circuit's, or null if it has no bootstrap.
  rlwe::ModRaiseOp raise;
  /// The largest share of a result's tolerance that floating point takes, and that result.
  std::pair<long double, rlwe::OutputOp> leastPrecise;
  /// The largest magnitude, and its value.
  std::pair<long double, Value> widest;
};

} // namespace

std::unique_ptr<Scheme> makeCkks(rs::Setting setting, rs::CircuitOp circuit) {
  return std::make_unique<Ckks>(std::move(setting), circuit);
}

} // namespace ringsmith
