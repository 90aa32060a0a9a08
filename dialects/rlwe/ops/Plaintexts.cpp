// rlwe.encode, rlwe.diagonals and rlwe.add_plain.

#include "dialects/rlwe/ops/Common.h"

using namespace mlir;

namespace ringsmith::rlwe {

LogicalResult EncodeOp::verify() {
  if (cast<RankedTensorType>(getArray()).getRank() != getInput().getType().getRank())
    return emitOpError("needs an array of its operand's rank");
  return success(succeeded(rs::verifyPacking(*this, getArray(), batchOf(*this))) &&
                 succeeded(verifyHasBounds(*this, getBoundsAttr())));
}

uint32_t EncodeOp::getPeriod() {
  return std::bit_ceil(slotMask(rs::layoutOf(getArray()).getAxes()) + 1);
}

// Sparse diagonals are a linear op on a constant.
bool EncodeOp::isConstant() {
  Operation *op = getInput().getDefiningOp();
  if (isa<fhe::LinearOp>(op) && op->getNumOperands() == 1)
    op = op->getOperand(0).getDefiningOp();
  return isa<fhe::ConstantOp>(op);
}

LogicalResult DiagonalsOp::verify() { return verifyHasBounds(*this, getBoundsAttr()); }

LogicalResult AddPlainOp::verify() {
  return success(succeeded(verifyElementwise(*this)) &&
                 succeeded(rs::verifyTable(*this, "indices", getIndices(), batchOf(*this),
                                           batchOf(getPlain()))));
}

void AddPlainOp::describeNoise(NoiseTerms &noise) {
  const DenseF64ArrayAttr bounds = getPlain().getDefiningOp<PlaintextOpInterface>().getBoundsAttr();
  for (int64_t row = 0; row < batchOf(*this); ++row) {
    const long double bound = boundAt(bounds, getIndices()[row]);
    noise.multiply(row, {getInput(), row});
    noise.add(row, noise.rules.addend(getType(), bound));
    noise.magnitudes[row] += bound;
  }
}

void AddPlainOp::addWork(rs::Work &work, const Rules &rules) {
  const double primes = rules.primesOf(getType()).size();
  work.sum(static_cast<double>(batchOf(*this)) * primes, 0);
  addPlaintexts(work, getPlain(), primes);
}

} // namespace ringsmith::rlwe
