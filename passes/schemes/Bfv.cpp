// BFV: the phase is round(Q * m / t), so the factor is -Q at every level.
//
// A product is taken over the integers and scaled by t / Q, all inside RNS, after Halevi, Polyakov
// and Shoup. It multiplies the noise by a factor that is Gaussian at each root, whatever the
// modulus. So primes are dropped only to save work, once the noise has grown past them.
//
// A chain of d such factors is far smaller than the d-th power of each one's worst case. So the
// bounds here are L^p norms, which multiply for independent factors and add for any terms, and
// Markov's inequality turns the last one into a probability.

#include "passes/schemes/Exact.h"
#include "runtime/math/Primes.h"
#include "llvm/ADT/EquivalenceClasses.h"

#include <numbers>

using namespace mlir;

namespace ringsmith {
namespace {

/// The L^p norm of a standard complex Gaussian.
long double gaussianNorm(double p) { return std::exp(std::lgamma(1 + p / 2) / p); }

class Bfv : public Exact {
public:
  Bfv(rs::Setting setting, rs::CircuitOp circuit) : Exact(std::move(setting), circuit) {
    const double factors = rlwe::topLevelOf(circuit) + 3;
    const auto logBound = [&](double p) {
      return factors * std::log(gaussianNorm(p)) + std::log(p) / 2 + tailExponent() / p;
    };
    while (logBound(order + 2) < logBound(order))
      order += 2;
    norm = gaussianNorm(order);
    measureMaskGains();
  }

  bool isScaleInvariant() const override { return true; }
  /// Dropping primes keeps v but changes the factor -Q, unless that is 1 modulo t for every Q.
  bool dropsPrimesFreely() const override { return setting.plain.modulus == 2; }
  Scale scaleOf(Type type) const override { return setting.levels[type.getLevel()].scale; }

  Value multiply(poly::PolyBuilder &builder, rlwe::DotOp op, Value lhs, Value rhs,
                 const rs::Products &products) const override {
    const Positions own = primesOf(op.getType()).positions();
    const uint32_t first = setting.ring.primes.size();
    const auto extra = llvm::to_vector(llvm::seq<uint32_t>(first, first + auxiliaryPrimes(op)));
    const auto both = llvm::to_vector(llvm::concat<const uint32_t>(own, extra));
    const int32_t oneDigit = std::ssize(own);
    lhs = builder.modUp(lhs, oneDigit, both);
    rhs = builder.modUp(rhs, oneDigit, both);
    const Value scaled =
        builder.to<poly::ModDownOp>(Exact::multiply(builder, op, lhs, rhs, products), extra);
    return builder.to<poly::ConvertOp>(scaled, own);
  }

  size_t auxiliaryPrimes(rlwe::DotOp op) const override {
    size_t count = 0;
    for (double bits = auxiliaryBits(op, setting); bits > 0; ++count)
      bits -= std::log2(setting.auxiliaryPrimes.at(count));
    return count;
  }

  /// With w = t * (c0 + c1 * s) / Q over the reals, the product's v is
  /// w1 * v2 + w2 * v1 - v1 * v2 / Q, plus t times the rounding of three parts.
  Effect product(rlwe::DotOp op, Noise lhs, Noise rhs) const override {
    const long double modulus = modulusAt(op.getType().getLevel());
    return {maskGains.at(op.getRhs()) + rhs.error / modulus / 2,
            maskGains.at(op.getLhs()) + lhs.error / modulus / 2,
            {{plainModulus() * roundingNoise() * secretGain()}}};
  }

  void complete(rs::Setting &chosen) const override {
    const uint64_t t = chosen.plain.modulus;
    for (Level &level : chosen.levels) {
      level.scale.factor = t - 1;
      for (const uint32_t prime : chosen.ring.primesIn(level.primes))
        level.scale.factor = mulMod(level.scale.factor, prime, t);
    }
    double bits = 0;
    for (const rlwe::DotOp op : rs::opsOf<rlwe::DotOp>(circuit, rlwe::isProduct))
      bits = std::max(bits, auxiliaryBits(op, chosen));
    PrimePool pool(chosen);
    chosen.auxiliaryPrimes.clear();
    while (bitsOf(chosen.auxiliaryPrimes) < bits + 0.01 && bits > 0)
      llvm::append_range(chosen.auxiliaryPrimes, pool.largest(1));
  }

private:
  long double gaussian() const override { return norm; }
  long double gaussianProduct(long double c) const override {
    return norm * std::sqrt(norm * norm + c);
  }
  /// The L^p norm of a real Gaussian, times Markov's factor.
  long double coefficientTail() const override {
    return std::numbers::sqrt2 * std::exp((std::lgamma((order + 1) / 2) + tailExponent()) / order);
  }

  /// Noise that is twice the rounding's would hardly notice it.
  std::vector<uint32_t> primesToDrop(double excess, bool /*fewPrimes*/,
                                     PrimePool &pool) const override {
    return pool.largest(std::floor(std::max(0.0, excess - 1) / maxPrimeBits));
  }

  /// The scaled product must come back exactly. Each term is under t * N * Q / 2, and reducing
  /// modulo Phi_m may make it a few thousand times that.
  static double auxiliaryBits(rlwe::DotOp op, const rs::Setting &chosen) {
    std::vector<double> terms(op.getType().getBatch());
    for (const int32_t row : op.getRows())
      ++terms[row];
    return chosen.bits(chosen.levels[op.getType().getLevel()].primes) +
           std::log2(*llvm::max_element(terms) * static_cast<double>(chosen.plain.modulus) *
                     chosen.ring.degree) +
           (chosen.ring.cyclotomic != 0 ? 17 : 0.1);
  }

  /// Bounds w for each factor of a product. A ciphertext that is a factor at k levels may multiply
  /// one noise term k times, and then it counts with its L^(kp) norm. Copies count as the same.
  void measureMaskGains() {
    llvm::EquivalenceClasses<Value> copies;
    for (const Value value : rlwe::ciphertextsOf(circuit)) {
      copies.insert(value);
      Operation *op = rs::ownerOf(value);
      auto sum = dyn_cast<rlwe::CombineOp>(op);
      const bool mixes =
          isa<rlwe::DotOp, rlwe::LinearTransformOp>(op) ||
          isa_and_present<rlwe::PolynomialOp>(value.getDefiningOp()) ||
          (sum && sum.getInputs().size() > 1 && std::ssize(sum.getRows()) > rlwe::batchOf(value));
      for (const Value operand : rs::readsOf(op))
        if (!mixes && rlwe::isCiphertext(operand))
          copies.unionSets(value, operand);
    }
    DenseMap<Value, llvm::SmallDenseSet<unsigned>> levels;
    for (rlwe::DotOp op : rs::opsOf<rlwe::DotOp>(circuit, rlwe::isProduct))
      for (const Value factor : op->getOperands()) {
        levels[copies.getLeaderValue(factor)].insert(op.getType().getLevel());
        maskGains[factor] = plainModulus() * roundingNoise() / norm;
      }
    for (auto &[factor, gain] : maskGains)
      gain *= gaussianNorm(order * levels[copies.getLeaderValue(factor)].size());
  }

  /// p, and the norm of one Gaussian.
  double order = 2;
  long double norm;
  DenseMap<Value, long double> maskGains;
};

} // namespace

std::unique_ptr<Scheme> makeBfv(rs::Setting setting, rs::CircuitOp circuit) {
  return std::make_unique<Bfv>(std::move(setting), circuit);
}

} // namespace ringsmith
