// rlwe.input, rlwe.output and rlwe.assume.

#include "dialects/rlwe/ops/Common.h"

using namespace mlir;

namespace ringsmith::rlwe {

LogicalResult InputOp::verify() {
  return success(succeeded(rs::verifyPacking(*this, getArray(), batchOf(*this))) &&
                 succeeded(verifyHasBounds(*this, getBoundsAttr())));
}

void InputOp::describeNoise(NoiseTerms &noise) {
  for (auto [row, magnitude] : llvm::enumerate(noise.magnitudes)) {
    magnitude = boundAt(getBoundsAttr(), static_cast<int64_t>(row));
    noise.add(static_cast<int64_t>(row), noise.rules.fresh(getType(), magnitude));
  }
}

void InputOp::addWork(rs::Work &work, const Rules &rules) { work.send(rules.rowsOf(getType())); }

LogicalResult OutputOp::verify() {
  const rs::RingAttr ring = rs::circuitOf(*this).getRingAttr();
  if (ring && !ring.isExact() && !getTolerance())
    return emitOpError("needs a tolerance under CKKS");
  return rs::verifyPacking(*this, getArray(), batchOf(getValue()));
}

LogicalResult AssumeOp::verify() { return verifyElementwise(*this); }

void AssumeOp::describeNoise(NoiseTerms &noise) {
  for (int64_t row = 0; row < batchOf(*this); ++row) {
    noise.magnitudes[row] = noise.noiseOf({getInput(), row}).magnitude;
    noise.carry(row, {getInput(), row}, getTolerance() ? 0 : 1);
  }
}

void AssumeOp::addWork(rs::Work & /*work*/, const Rules & /*rules*/) {}

} // namespace ringsmith::rlwe
