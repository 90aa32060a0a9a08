// rlwe.rotate and rlwe.relinearize.

#include "dialects/rlwe/ops/Common.h"

using namespace mlir;

namespace ringsmith::rlwe {

LogicalResult RotateOp::verify() {
  const size_t count = getGalois().size();
  if (llvm::all_of(getGalois(), [](int32_t element) { return element == 1; }))
    return emitOpError("must move something");
  return success(
      succeeded(verifyGalois(*this, getGalois())) &&
      succeeded(rs::verifyTable(*this, "rows", getRows(), count, batchOf(*this))) &&
      succeeded(rs::verifyTable(*this, "columns", getColumns(), count, batchOf(getInput()))));
}

KeyUse RotateOp::getKeyUse() {
  DenseSet<int32_t> sources, sums;
  double count = 0;
  for (auto [row, column, galois] : llvm::zip(getRows(), getColumns(), getGalois()))
    if (galois != 1) {
      sources.insert(column);
      sums.insert(row);
      ++count;
    }
  return {keysAmong(getGalois()),
          {static_cast<double>(sources.size()), count, static_cast<double>(sums.size())}};
}

void RotateOp::describeNoise(NoiseTerms &noise) {
  const Sources added{
      noise.rules.keySwitch(getType(), getType().getLevel(), noise.rules.gadgetOf(*this))};
  for (auto [row, column, galois] : llvm::zip(getRows(), getColumns(), getGalois())) {
    noise.multiply(row, {getInput(), column});
    noise.add(row, added, galois == 1 ? 0 : 1);
  }
}

void RotateOp::addWork(rs::Work &work, const Rules &rules) {
  work.switchKeys(rules.useOf(*this).first, switchShapeOf(*this, rules));
}

LogicalResult RelinearizeOp::verify() {
  if (getInput().getType().getDegree() != 2 || getType().getDegree() != 1)
    return emitOpError("must go from degree 2 to degree 1");
  return verifyElementwise(*this);
}

KeyUse RelinearizeOp::getKeyUse() {
  const auto batch = static_cast<double>(batchOf(*this));
  return {{relinearizationKey}, {batch, batch, batch}};
}

void RelinearizeOp::describeNoise(NoiseTerms &noise) {
  const Sources added{
      noise.rules.keySwitch(getType(), getType().getLevel(), noise.rules.gadgetOf(*this))};
  for (int64_t row = 0; row < batchOf(*this); ++row)
    noise.multiply(row, {getInput(), row, added});
}

void RelinearizeOp::addWork(rs::Work &work, const Rules &rules) {
  work.switchKeys(rules.useOf(*this).first, switchShapeOf(*this, rules));
}

} // namespace ringsmith::rlwe
