#include "passes/schemes/Exact.h"

#include "passes/schemes/NoiseAnalysis.h"
#include "passes/schemes/RingConstant.h"
#include "runtime/math/Primes.h"

using namespace mlir;

namespace ringsmith {

std::unique_ptr<Scheme> makeBgv(rs::Setting setting, rs::CircuitOp circuit) {
  return std::make_unique<Exact>(std::move(setting), circuit);
}

Scale Exact::scaleOf(Type type) const {
  const uint64_t factor = setting.levels[type.getLevel()].scale.factor;
  return {.factor = type.getRaised() ? mulMod(factor, factor, setting.plain.modulus) : factor};
}

Scale Exact::ratio(Type from, Type to) const {
  const uint64_t t = setting.plain.modulus;
  const uint64_t before = scaleOf(from).factor;
  const uint64_t after = scaleOf(to).factor;
  return {.factor = before == after ? 1 : mulMod(after, inverseMod(before, t), t)};
}

long double Exact::encodeScalar(long double weight, Scale ratio) const {
  const uint64_t t = setting.plain.modulus;
  return centred(mulMod(residue(static_cast<int64_t>(weight), t), ratio.factor, t), t);
}

long double Exact::modulusAt(unsigned level) const {
  return proposedModuli.empty() ? setting.product(setting.levels[level].primes)
                                : proposedModuli[level];
}

Sources Exact::fresh(Type type, long double magnitude) const {
  return {{plainModulus() * encryptionNoise() + totalOf(addend(type, magnitude))}};
}

// A plaintext is not random, so all its coefficients may add up.
Sources Exact::addend(Type /*type*/, long double /*magnitude*/) const {
  return {{setting.ring.degree * plainModulus() / 2}};
}

Multiplier Exact::scalar(long double weight, Type from, Type to) const {
  return {std::abs(encodeScalar(weight, ratio(from, to)))};
}

// Slots that repeat within their rows come from few powers of X.
Multiplier Exact::plaintext(long double /*magnitude*/, uint32_t period, Type /*from*/,
                            Type /*to*/) const {
  const PlainSpace &plain = setting.plain;
  uint32_t coefficients = std::min(period == 1 ? 1 : 2 * period, 1U << plain.slotBits);
  if (setting.ring.cyclotomic != 0 && period > 1)
    coefficients = setting.ring.degree;
  return {std::max(coefficients, plain.polynomialLength) * plainModulus() / 2};
}

Effect Exact::rescale(Type from, Type to, long double /*magnitude*/) const {
  const long double divisor = modulusAt(from.getLevel()) / modulusAt(to.getLevel());
  return {.gain = 1 / divisor, .added = divisor > 1 ? Sources{rounding(to)} : Sources()};
}

rlwe::Source Exact::rounding(Type /*type*/) const { return {plainModulus() * roundingNoise()}; }

rlwe::Source Exact::keySwitch(Type /*type*/, unsigned level, const Gadget *gadget) const {
  return {plainModulus() * (caution * keyNoise(level, gadget) + roundingNoise())};
}

// A coefficient is a sum over the roots, at which v has independent phases.
long double Exact::coefficientTail() const { return std::sqrt(2 * tailExponent()); }

long double Exact::coefficientBound(Noise noise) const {
  return noise.error * coefficientDeviation(setting.ring) * coefficientTail();
}

// Decryption needs |v| < Q/2. With room to spare, garbage shows as too much noise.
NoiseVerdict Exact::judge(rlwe::OutputOp /*output*/, Noise noise) const {
  const long double bound = std::max(1.0L, coefficientBound(noise));
  return {4 * bound / modulusAt(0), std::isfinite(bound) ? std::ilogb(bound) + 1 : 0};
}

double Exact::errorBits(Noise noise, Type type) const {
  return static_cast<double>(std::log2(2 * coefficientBound(noise) / modulusAt(type.getLevel())));
}

// What a switch leaves over the rounding noise is squared by the next product, and so costs twice.
std::vector<uint32_t> Exact::primesToDrop(double excess, bool fewPrimes, PrimePool &pool) const {
  if (excess < pool.leastBits() / 2)
    return {};
  return fewPrimes ? pool.largest(std::ceil(excess / maxPrimeBits)) : pool.atLeast(excess + 1);
}

/// The ciphertexts of each level, but for those inside loops.
static std::vector<std::vector<Value>> valuesByLevel(rs::CircuitOp circuit, unsigned depth) {
  std::vector<std::vector<Value>> values(depth + 1);
  for (Value value : rlwe::ciphertextsOf(circuit))
    if (!value.getParentRegion()->getParentOfType<rs::RepeatOp>())
      values[rlwe::typeOf(value).getLevel()].push_back(value);
  return values;
}

/// A loop lies at one level, and is analysed whole.
static void analyseLevel(ArrayRef<Value> values, ErrorAnalysis &errors) {
  for (const Value value : values) {
    if (const auto [loop, number] = rs::stateOf(value); !loop)
      errors.visit(value);
    else if (number == 0)
      errors.visit(loop);
  }
}

// Noise does not depend on the modulus, so one pass from the top finds what each level can drop.
std::optional<Chain> Exact::proposeChain(const ChainRequest &request, PrimePool &pool) {
  if (request.style.windows)
    return std::nullopt;
  const uint64_t t = setting.plain.modulus;
  setting.levels.assign(request.depth + 1, {});
  // Only ratios of these count, so the top takes one that no chain uses up.
  proposedModuli.assign(request.depth + 1, 0x1p8000L);
  caution = std::exp2(request.slack);
  const std::vector<std::vector<Value>> values = valuesByLevel(circuit, request.depth);

  Chain chain{.rungs = std::vector<Rung>(request.depth + 1)};
  NoiseAnalysis analysis(*this);
  for (unsigned level = request.depth;; --level) {
    analyseLevel(values[level], analysis.errors);
    if (level == 0)
      break;

    long double entering = 0;
    for (const Value value : values[level - 1])
      if (auto op = value.getDefiningOp<rlwe::RescaleOp>())
        entering = std::max(entering, analysis.worst(op.getInput()).error * modulusAt(level) /
                                          modulusAt(op.getInput().getType().getLevel()));
    const auto excess = static_cast<double>(std::log2(entering / plainModulus() / roundingNoise()));
    if (!(chain.bits + excess <= request.maxBits)) {
      // The levels that are left are taken to be like those so far.
      chain.bits = (chain.bits + excess) * request.depth / (request.depth - level + 1);
      chain.rungs.erase(chain.rungs.begin(), chain.rungs.begin() + level);
      return chain;
    }
    Rung &rung = chain.rungs[level];
    rung.primes = primesToDrop(excess, request.style.fewPrimes, pool);
    chain.bits += bitsOf(rung.primes);

    uint64_t factor = mulMod(rung.scale.factor, rung.scale.factor, t);
    proposedModuli[level - 1] = proposedModuli[level];
    for (const uint32_t prime : rung.primes) {
      factor = mulMod(factor, inverseMod(prime, t), t);
      proposedModuli[level - 1] /= prime;
    }
    setting.levels[level - 1].scale = chain.rungs[level - 1].scale = {.factor = factor};
  }

  for (const rlwe::OutputOp output : circuit.getOps<rlwe::OutputOp>())
    chain.baseBits = std::max(chain.baseBits, analysis.judge(output).noiseBits + 2 + request.slack);
  chain.bits += chain.baseBits;
  return chain;
}

} // namespace ringsmith
