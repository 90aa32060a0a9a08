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
  if (!getCollects())
    return verifyElementwise(*this);
  if (std::cmp_not_equal(batchOf(*this), getChunks() * batchOf(getInput())))
    return emitOpError("must have a batch for each chunk that it collects");
  return success();
}

void PoolOp::describeNoise(NoiseTerms &noise) {
  const auto terms = static_cast<long double>(getCollects() ? 1 : getChunks());
  for (int64_t row = 0; row < batchOf(*this); ++row)
    noise.multiply(row, {getInput(), row % batchOf(getInput())}, {terms});
}

void PoolOp::addWork(rs::Work &work, const Rules &rules) {
  const double rows = rules.rowsOf(getInput().getType());
  work.sum(2 * rows, rows);
}

} // namespace ringsmith::rlwe
