// rlwe.pool.

#include "dialects/rlwe/ops/Common.h"

using namespace mlir;

namespace ringsmith::rlwe {

LogicalResult PoolOp::verify() {
  const auto takesItAsItIs = [&](Operation *user) {
    return isa<DotOp>(user) && typeOf(user->getResult(0)).getLevel() == getType().getLevel();
  };
  if (getAveraged() && !llvm::all_of((*this)->getUsers(), takesItAsItIs))
    return emitOpError("must go straight into a product at its own level, if it is averaged");
  return verifyElementwise(*this);
}

void PoolOp::describeNoise(NoiseTerms &noise) {
  for (int64_t row = 0; row < batchOf(*this); ++row)
    noise.multiply(row, {getInput(), row}, {static_cast<long double>(getChunks())});
}

void PoolOp::addWork(rs::Work &work, const Rules &rules) {
  work.sum(2 * rules.rowsOf(getType()), rules.rowsOf(getType()));
}

} // namespace ringsmith::rlwe
