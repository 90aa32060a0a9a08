#include "passes/schemes/Scheme.h"

#include "runtime/math/Security.h"

#include <numbers>

using namespace mlir;

namespace ringsmith {

std::unique_ptr<Scheme> makeScheme(rs::CircuitOp circuit, rs::Setting setting) {
  constexpr std::array makers{makeCkks, makeBfv, makeBgv, makeLtv};
  const auto make = makers.at(static_cast<size_t>(setting.scheme));
  return make(std::move(setting), circuit);
}

// An exact phase is v / t, so the product of two has one division by t too many.
Value Scheme::multiply(poly::PolyBuilder &builder, rlwe::DotOp op, Value lhs, Value rhs,
                       const rs::Products &products) const {
  return builder.dot(op.getType().getBatch() * parts(2), lhs, rhs, products,
                     std::max<uint64_t>(1, setting.plain.modulus));
}

// As a double it is exact in an op's weights.
long double Scheme::descentFactor(Type from, Type to) const {
  return std::rint(
      static_cast<double>(setting.product(primesOf(from)) / setting.product(primesOf(to))));
}

// The union is over 2^36 bounds, a slot of a ciphertext each: more than an evaluation has time for.
long double Scheme::tailExponent() const { return (failureBits() + 36) * std::numbers::ln2; }

// P(|g| > x) = exp(-x^2).
long double Scheme::gaussian() const { return std::sqrt(tailExponent()); }

// |g|^2 + |g'|^2 exceeds x with probability (1 + x) exp(-x). This is the largest product below x.
long double Scheme::gaussianProduct(long double c) const {
  // ln(1 + x) is under 5 at the exponents in use.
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
long double Scheme::keyNoise(unsigned level, const Gadget *gadget) const {
  // Four digits, each as large as P.
  long double squares = gadget ? 0 : 4;
  for (size_t j = 0; gadget && j < gadget->digitEnds.size(); ++j) {
    const Window own = setting.levels[level].primes, digit = gadget->digit(j);
    const Window common{std::max(own.first, digit.first), std::min(own.end, digit.end)};
    if (common.first < common.end)
      squares += std::pow(setting.product(common) / setting.product(gadget->special), 2);
  }
  return gaussianProduct(0) * setting.ring.degree * std::sqrt(errorVariance * squares / 12);
}

} // namespace ringsmith
