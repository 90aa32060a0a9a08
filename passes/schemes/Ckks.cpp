// CKKS: the phase is the message times a real scale, and noise is error in the message.
//
// Level l has the scale D_l, and products there have D_l^2. Its primes r_l bring that to the scale
// below, D_(l-1) = D_l^2 / r_l. Scales are planned from the bottom, where a misfit of the primes
// halves at each level; from the top it would double. Only results need to fit their modulus: every
// op respects congruence, so a value on the way may wrap.

#include "passes/schemes/NoiseAnalysis.h"
#include "runtime/math/Primes.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace ringsmith {
namespace {

/// The relative errors of an encoder in double precision, and of a weight, which has been rounded
/// to a double up to twice, times a ratio of two scales.
constexpr long double encoderPrecision = 0x1p-48L, doublePrecision = 0x1p-51L;
constexpr double maxScaleBits = 200;

/// Flooding stays within this many deviations.
constexpr long double floodingTail = 11;

class Ckks : public Scheme {
public:
  Ckks(Setting setting, func::FuncOp circuit)
      : Scheme(std::move(setting), circuit),
        sharing(Options(circuit->getParentOfType<ModuleOp>()).shareResults),
        floodingRatio(ratioFor(floodingBits())) {}

  /// An earlier manifest may have room for the noise of one slot only.
  double floodingBits() const override {
    const bool follows = !Options(circuit->getParentOfType<ModuleOp>()).manifest.empty();
    return 30 - (follows ? std::log2(noiseSlots()) : 0);
  }

  bool spendsLevel(long double weight) const override { return weight != std::rint(weight); }

  Scale scaleOf(Type type) const override {
    const double scale = setting.levels[type.getLevel()].scale.real;
    return {.real = type.getRaised() ? scale * scale : scale};
  }
  Scale ratio(Type from, Type to) const override {
    return {.real = scaleOf(to).real / scaleOf(from).real};
  }
  long double encodeScalar(long double weight, Scale ratio) const override {
    return std::rint(weight * ratio.real);
  }

  Noise fresh(Type type, long double magnitude) const override {
    // The client rounds to nearest, and at worst all those errors add up.
    const long double rounding = setting.ring.degree / 2.0L * unit(type);
    return {rounding + magnitude * relative(encoderPrecision) + encryptionNoise() * noiseUnit(type),
            magnitude};
  }
  Noise addend(Type type, long double magnitude) const override {
    return plaintext(magnitude, unit(type), setting.ring.degree / 2);
  }
  Noise multiplier(Type from, Type to, long double magnitude, uint32_t period) const override {
    return plaintext(magnitude, weightUnit(from, to), period);
  }
  Noise weigh(Noise noise, long double weight, Type from, Type to) const override {
    const long double size = std::abs(weight);
    const bool exact = from.getLevel() == to.getLevel() && from.getRaised() == to.getRaised() &&
                       !spendsLevel(weight);
    const long double rounding =
        exact ? 0 : weightUnit(from, to) / 2 + size * relative(doublePrecision);
    return {size * noise.error + rounding * (noise.magnitude + noise.error),
            size * noise.magnitude};
  }
  long double keySwitchError(Type type) const override {
    return (keyNoise(type.getLevel()) + roundingNoise()) * noiseUnit(type);
  }
  Noise rescale(Noise noise, Type /*from*/, Type to) const override {
    noise.error += roundingNoise() * noiseUnit(to) + noise.magnitude * relative(doublePrecision);
    return noise;
  }

  NoiseVerdict judge(unsigned result, Noise noise) const override {
    const long double error = noise.error + noise.magnitude * relative(encoderPrecision);
    long double allowed = noiseTolerance(result);
    // A power of two tells nothing of the constants. Flooding takes half the tolerance at most.
    const double flooding = sharing ? std::exp2(std::ilogb(allowed / (2 * floodingTail))) : 0;
    allowed = sharing ? flooding * floodingTail : allowed;
    const bool fits = probe || std::log2(setting.product(0, setting.levels[0].primes)) >=
                                   bitsToHold(result, setting.levels[0].scale.real);
    return {fits ? error / allowed : INFINITY, std::ilogb(allowed) + 1, flooding};
  }
  double errorBits(Noise noise, Type /*type*/) const override {
    return static_cast<double>(std::log2(noise.error));
  }

  LogicalResult checkPrecision() override {
    const auto [share, result] = worstShare({});
    if (share < 0.9)
      return success();
    const double tolerance = noiseTolerance(result);
    InFlightDiagnostic error =
        emitError(circuit.front().getTerminator()->getOperand(result).getLoc())
        << llvm::formatv("the tolerance leaves {0:e1} for this result, but encoding in double "
                         "precision alone may err by {1:e1}",
                         tolerance, static_cast<double>(share * tolerance));
    error.attachNote() << "loosen tolerance=, or narrow the inputs' ranges, or use rs.assume";
    return error;
  }

  Chain proposeChain(const ChainRequest &request, PrimePool &pool) override {
    if (needs.empty())
      measureNeeds(request.depth);
    std::vector<double> bits;
    bits.reserve(needs.size());
    for (const Need &need : needs)
      bits.push_back(need.scaleBits + request.slack);

    // A weight's scale is D_l^2 / D_k, for an operand from level k. Where that is too small, raise
    // D_l and start again. Each round at least halves what is missing.
    while (true) {
      PrimePool trial = pool;
      const Chain chain = climb(bits, request, trial);
      bool settled = true;
      for (size_t level = 1; level < needs.size() && chain.bits <= request.maxBits; ++level)
        for (size_t from = level; from <= needs[level].highestOperand; ++from) {
          const double least =
              (needs[level].weightBits + request.slack + std::log2(chain.scales[from].real)) / 2;
          if (std::log2(chain.scales[level].real) < least) {
            bits[level] = std::max(bits[level], std::ceil(least + 0.25));
            settled = false;
          }
        }
      if (settled) {
        pool = trial;
        return chain;
      }
    }
  }

private:
  /// While needs are measured, one source of error is switched on at a time: the noise of a level,
  /// the rounding of the weights that raise a value there, or (with no level) floating point.
  struct Probe {
    std::optional<unsigned> level;
    bool weights = false;
  };
  /// So fine that products of errors vanish.
  static constexpr long double probeUnit = 0x1p-4000L;

  struct Need {
    double scaleBits = 0, weightBits = 0;
    /// The highest level from which weights take operands to this one.
    size_t highestOperand = 0;
  };

  unsigned failureBits() const override { return 40; }

  /// The squared norm of a ciphertext's noise, in units of the squared bound on one slot's.
  double noiseSlots() const {
    return static_cast<double>(std::max(1.0L, setting.ring.degree / (2 * tailExponent())));
  }
  /// Flooding hides the noise in 2^10 ciphertexts to s statistical bits if its deviation is
  /// sqrt(12 * 2^10) * 2^(s/2) times the norm of one's noise.
  long double ratioFor(double bits) const {
    return std::sqrt(12 * std::exp2(10 + bits) * noiseSlots());
  }

  double noiseTolerance(unsigned result) const {
    return circuit.getResultAttrOfType<FloatAttr>(result, "fhe.noise_tolerance").getValueAsDouble();
  }
  /// A sign, and a bit to spare, so that garbage is out of bounds.
  double bitsToHold(unsigned result, double scale) const {
    return std::log2(scale) + boundBitsOf(circuit, result) + 2;
  }

  /// What 1 in the phase is worth in the message.
  long double unit(Type type) const {
    if (!probe)
      return 1.0L / scaleOf(type).real;
    return probe->level == type.getLevel() && !probe->weights && !type.getRaised() ? probeUnit : 0;
  }
  /// Noise that depends on the key counts as the flooding that will hide it.
  long double noiseUnit(Type type) const {
    return unit(type) * (sharing ? floodingRatio * floodingTail : 1);
  }
  long double weightUnit(Type from, Type to) const {
    if (!probe)
      return 1.0L / ratio(from, to).real;
    return probe->level == to.getLevel() && probe->weights ? probeUnit : 0;
  }
  long double relative(long double precision) const {
    return probe && probe->level ? 0 : precision;
  }

  /// A plaintext of that period has twice as many coefficients. The encoder rounds each up or down
  /// at random, so whatever the values, the errors are independent, under 1, and of variance 1/4 at
  /// most.
  Noise plaintext(long double magnitude, long double worth, uint32_t period) const {
    const long double count = 2.0L * period;
    const long double rounding = std::min(count, gaussian() * std::sqrt(count / 4));
    return {rounding * worth + magnitude * relative(encoderPrecision), magnitude};
  }

  /// The largest share of a result's tolerance that one source of error takes, and that result.
  std::pair<long double, unsigned> worstShare(Probe source) {
    probe = source;
    const NoiseAnalysis analysis(*this, circuit);
    std::pair<long double, unsigned> worst;
    for (auto [result, value] : llvm::enumerate(circuit.front().getTerminator()->getOperands()))
      worst = std::max(worst, {judge(result, analysis.worst(value)).share, result});
    probe.reset();
    return worst;
  }

  /// Shares the tolerance evenly among the levels. Needs are whole bits, with some to spare, so
  /// that they tell little of the constants and suit slightly different ones too.
  void measureNeeds(unsigned depth) {
    constexpr unsigned deepestMeasured = 160;
    constexpr long double weightsShare = 1.0L / 8;
    needs.resize(depth + 1);
    for (const Value value : ciphertextsOf(circuit))
      if (const Type type = rlwe::typeOf(value); type.getRaised())
        for (const Value operand : rlwe::ciphertextOperands(value.getDefiningOp()))
          needs[type.getLevel()].highestOperand = std::max<size_t>(
              needs[type.getLevel()].highestOperand, rlwe::typeOf(operand).getLevel());

    const long double left = std::max(0.1L, 1 - worstShare({}).first) / (depth + 1);
    const auto bitsFor = [&](Probe source, long double share) {
      const long double bits = std::log2(worstShare(source).first / probeUnit / (left * share));
      return static_cast<double>(std::clamp<long double>(std::ceil(bits + 0.25), 1, maxScaleBits));
    };
    // No ring is deep enough for more levels, and their needs only serve the refusal.
    for (unsigned level = 0; level <= depth; ++level) {
      const bool measured = level <= deepestMeasured;
      needs[level].scaleBits =
          measured ? bitsFor({level}, 1 - weightsShare) : needs[level - 1].scaleBits;
      needs[level].weightBits = measured && level > 0 ? bitsFor({level, true}, weightsShare) : 0;
    }
  }

  /// Picks primes from the bottom up, so that each level's scale has at least its `bits`.
  Chain climb(ArrayRef<double> bits, const ChainRequest &request, PrimePool &pool) const {
    Chain chain{.primes = {{}}, .scales = {{.real = std::exp2(bits[0])}}};
    for (unsigned result = 0; result < circuit.getNumResults(); ++result)
      chain.baseBits = std::max(chain.baseBits, bitsToHold(result, chain.scales[0].real) + 1);
    chain.bits = chain.baseBits;

    for (const double wanted : bits.drop_front()) {
      if (chain.bits > request.maxBits) {
        chain.bits += wanted;
        continue;
      }
      const double below = chain.scales.back().real;
      const double divisorBits = std::max(1.0, 2 * wanted - std::log2(below));
      const std::vector<uint32_t> primes =
          request.wide ? pool.largest(std::ceil(divisorBits / (maxPrimeBits - 0.5)))
                       : pool.atLeast(divisorBits);
      long double square = below;
      for (const uint32_t prime : primes)
        square *= prime;
      chain.primes.push_back(primes);
      chain.scales.push_back({.real = static_cast<double>(std::sqrt(square))});
      chain.bits += bitsOf(primes);
    }
    return chain;
  }

  bool sharing;
  long double floodingRatio;
  std::optional<Probe> probe;
  std::vector<Need> needs;
};

} // namespace

std::unique_ptr<Scheme> makeCkks(Setting setting, func::FuncOp circuit) {
  return std::make_unique<Ckks>(std::move(setting), circuit);
}

} // namespace ringsmith
