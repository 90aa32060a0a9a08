// rlwe.rotate, rlwe.relinearize and rlwe.switch_secret.

#include "dialects/rlwe/ops/Common.h"

using namespace mlir;

namespace ringsmith::rlwe {
namespace {

/// These two are for an op that switches each ciphertext once, by one key.
KeyUse useOfOneKey(Operation *op, uint32_t key) {
  const auto batch = static_cast<double>(batchOf(op->getResult(0)));
  return {{key}, {batch, batch, batch}};
}

void describeOneSwitch(KeySwitchOpInterface op, NoiseTerms &noise) {
  const CiphertextType type = typeOf(op->getResult(0));
  const Sources added{noise.rules.keySwitch(type, type.getLevel(), noise.rules.gadgetOf(op))};
  for (int64_t row = 0; row < type.getBatch(); ++row)
    noise.multiply(row, {op->getOperand(0), row, added});
}

} // namespace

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

KeyUse RelinearizeOp::getKeyUse() { return useOfOneKey(*this, relinearizationKey); }

void RelinearizeOp::describeNoise(NoiseTerms &noise) { describeOneSwitch(*this, noise); }

void RelinearizeOp::addWork(rs::Work &work, const Rules &rules) {
  work.switchKeys(rules.useOf(*this).first, switchShapeOf(*this, rules));
}

LogicalResult SwitchSecretOp::verify() { return verifyElementwise(*this); }

KeyUse SwitchSecretOp::getKeyUse() {
  return useOfOneKey(*this, getToSparse() ? rs::toSparseKey : rs::fromSparseKey);
}

void SwitchSecretOp::describeNoise(NoiseTerms &noise) { describeOneSwitch(*this, noise); }

void SwitchSecretOp::addWork(rs::Work &work, const Rules &rules) {
  work.switchKeys(rules.useOf(*this).first, switchShapeOf(*this, rules));
}

} // namespace ringsmith::rlwe
