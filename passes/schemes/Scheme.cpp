#include "passes/schemes/Scheme.h"

#include "runtime/math/Security.h"

#include <numbers>

using namespace mlir;

namespace ringsmith {

std::unique_ptr<Scheme> makeScheme(ModuleOp module, Setting setting) {
  const auto make = llvm::StringSwitch<decltype(&makeCkks)>(setting.scheme)
                        .Case("bfv", makeBfv)
                        .Case("bgv", makeBgv)
                        .Case("ltv", makeLtv)
                        .Default(makeCkks);
  return make(std::move(setting), circuitOf(module));
}

int32_t boundBitsOf(func::FuncOp circuit, unsigned result) {
  if (auto integer = circuit.getResultAttrOfType<IntegerAttr>(result, "fhe.magnitude"))
    return static_cast<int32_t>(
        llvm::Log2_64_Ceil(std::max<uint64_t>(1, integer.getValue().getZExtValue())));
  if (auto real = circuit.getResultAttrOfType<FloatAttr>(result, "fhe.magnitude")) {
    auto noise = circuit.getResultAttrOfType<FloatAttr>(result, "fhe.noise_tolerance");
    return std::ilogb(real.getValueAsDouble() + noise.getValueAsDouble()) + 1;
  }
  auto modulus = circuit->getParentOp()->getAttrOfType<IntegerAttr>("fhe.modulus");
  return static_cast<int32_t>(modulus ? llvm::Log2_64_Ceil(modulus.getInt()) : 0);
}

// An exact phase is v / t, so the product of two has one division by t too many.
Value Scheme::multiply(poly::PolyBuilder &builder, rlwe::DotOp op, Value lhs, Value rhs,
                       const Products &products) const {
  return builder.dot(op.getType().getBatch() * parts(2), lhs, rhs, products,
                     std::max<uint64_t>(1, setting.plain.modulus));
}

Noise Scheme::product(rlwe::DotOp /*op*/, Noise lhs, Noise rhs) const {
  return {lhs.magnitude * rhs.error + rhs.magnitude * lhs.error + lhs.error * rhs.error,
          lhs.magnitude * rhs.magnitude};
}

// The union is over 2^36 bounds, a slot of a ciphertext each: more than an evaluation has time for.
long double Scheme::tailExponent() const { return (failureBits() + 36) * std::numbers::ln2; }

// P(|g| > x) = exp(-x^2).
long double Scheme::gaussian() const { return std::sqrt(tailExponent()); }

// |g|^2 + |g'|^2 exceeds x with probability (1 + x) exp(-x). This is the largest product below x.
long double Scheme::gaussianProduct(long double c) const {
  const long double sum = tailExponent() + 5;
  return c < sum ? (sum + c) / 2 : std::sqrt(sum * c);
}

long double Scheme::secretGain() const {
  return std::sqrt(1 + secretPeakSquared(setting.ring.degree));
}

// v * e + e0 + e1 * s, where e is the public key's error.
long double Scheme::encryptionNoise() const {
  const long double degree = setting.ring.degree;
  const long double mask = degree * ternaryVariance;
  return std::sqrt(errorVariance * degree * mask) *
         gaussianProduct(secretGain() * secretGain() / mask);
}

// r0 + r1 * s, with coefficients uniform in [-1/2, 1/2].
long double Scheme::roundingNoise() const {
  return gaussian() * std::sqrt(setting.ring.degree / 12.0L) * secretGain();
}

// The sum over digits of d_j * e_j / P, with d_j uniform modulo the digit's primes.
long double Scheme::keyNoise(unsigned level) const {
  constexpr long double estimate = 4;
  long double squares = setting.digitEnds.empty() ? estimate : 0;
  const long double special = setting.product(setting.primes(), setting.ring.primes.size());
  size_t begin = 0;
  for (const size_t end : setting.digitsAt(level)) {
    const long double share = setting.product(std::exchange(begin, end), end) / special;
    squares += share * share;
  }
  return gaussianProduct(0) * setting.ring.degree * std::sqrt(errorVariance * squares / 12);
}

} // namespace ringsmith
