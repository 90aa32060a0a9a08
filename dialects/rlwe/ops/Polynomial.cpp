// rlwe.polynomial.
//
// Noise takes a slot off its range, by up to e times the radius in the complex plane. There a
// polynomial of degree n is at most exp(n acosh(1 + e)) times as large as anywhere on the range
// (Bernstein and Walsh). That *growth* multiplies the slope, and the bounds of all the steps, and
// so the noise that they add.

#include "dialects/rlwe/ops/Common.h"

using namespace mlir;

namespace ringsmith::rlwe {

LogicalResult PolynomialOp::verify() {
  Block &steps = *getBody();
  const auto isOne = [](TypeRange types) {
    return types.size() == 1 && isa<CiphertextType>(types[0]) &&
           cast<CiphertextType>(types[0]).getBatch() == 1;
  };
  if (!isOne(steps.getArgumentTypes()) || steps.empty() || !isa<rs::YieldOp>(steps.back()) ||
      !isOne(steps.back().getOperandTypes()))
    return emitOpError("needs steps from one ciphertext to one");
  const rs::RingAttr ring = rs::circuitOf(*this).getRingAttr();

  const bool isBounded = getRadius() > 0 && getSlope();
  if (ring && !ring.isExact() && !isBounded)
    return emitOpError("needs a radius and a slope under CKKS");
  return verifyElementwise(*this);
}

// With e = 1 / (8 n^2), n acosh(1 + e) is about 1/2.
long double PolynomialOp::getHarmlessError() {
  const auto degree = static_cast<long double>(getDegree());
  return getRadius() / (8 * degree * degree);
}

// Under CKKS the steps are analysed on an input with no error, and under an exact scheme on the
// noisiest of the batch.
void PolynomialOp::describeNoise(NoiseTerms &noise) {
  const NoiseTerms::Read steps{rs::yieldedBy(*this).front(), 0};
  for (int64_t row = 0; row < batchOf(*this); ++row) {
    if (noise.rules.setting.plain.exact()) {
      noise.multiply(row, steps);
      continue;
    }
    const NoiseTerms::Read input{getInput(), row};
    const long double distance = noise.noiseOf(input).error / getRadius();
    const long double growth = std::exp(getDegree() * std::acosh(1 + distance));
    noise.carry(row, input, growth * *getSlope());
    noise.carry(row, steps, growth);
    noise.magnitudes[row] = noise.noiseOf(steps).magnitude;
  }
}

void PolynomialOp::addWork(rs::Work &work, const Rules &rules) {
  work.add(workOf(*getBody(), rules), static_cast<double>(batchOf(*this)));
}

} // namespace ringsmith::rlwe
