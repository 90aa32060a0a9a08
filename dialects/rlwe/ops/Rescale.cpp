// rlwe.rescale.

#include "dialects/rlwe/ops/Common.h"

using namespace mlir;

namespace ringsmith::rlwe {

LogicalResult RescaleOp::verify() {
  if (getType().getRaised() || getType().getLevel() >= getInput().getType().getLevel())
    return emitOpError("must end at a lower level, and not raised");
  return verifyElementwise(*this);
}

void RescaleOp::describeNoise(NoiseTerms &noise) {
  for (int64_t row = 0; row < batchOf(*this); ++row) {
    const NoiseTerms::Read read{getInput(), row};
    noise.magnitudes[row] = noise.noiseOf(read).magnitude;
    const Effect effect =
        noise.rules.rescale(getInput().getType(), getType(), noise.magnitudes[row]);
    noise.carry(row, read, effect.gain);
    noise.add(row, effect.added);
  }
}

// After a key switch it is part of the division by P.
void RescaleOp::addWork(rs::Work &work, const Rules &rules) {
  if (!getInput().getDefiningOp<KeySwitchOpInterface>())
    work.divide(static_cast<double>(batchOf(*this) * rules.parts(1)),
                rules.primesOf(getInput().getType()), rules.primesOf(getType()));
}

} // namespace ringsmith::rlwe
