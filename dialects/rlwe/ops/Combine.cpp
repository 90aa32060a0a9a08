// rlwe.combine.

#include "dialects/rlwe/ops/Common.h"

using namespace mlir;

namespace ringsmith::rlwe {

LogicalResult CombineOp::verify() {
  int64_t columns = 0;
  for (const Value input : getInputs())
    columns += batchOf(input);
  return rs::verifyMatrix(*this, batchOf(*this), columns);
}

unsigned CombineOp::getDepth() {
  const rs::RingAttr ring = rs::circuitOf(*this).getRingAttr();
  const auto spends = [&](long double weight) { return ring.spendsLevel(weight); };
  return llvm::any_of(rs::readWeights(getWeights()), spends) ? 1 : 0;
}

void CombineOp::describeNoise(NoiseTerms &noise) {
  std::vector<std::pair<Value, int64_t>> columns;
  for (const Value input : getInputs())
    for (int64_t index = 0; index < batchOf(input); ++index)
      columns.emplace_back(input, index);
  for (auto [row, column, weight] :
       llvm::zip(getRows(), getColumns(), rs::readWeights(getWeights()))) {
    const auto [input, index] = columns[column];
    noise.multiply(row, noise.weighed(input, index),
                   noise.rules.scalar(weight, typeOf(input), getType()));
  }
}

// Copies are free, and a dense matrix reads its operands once for about eight terms.
void CombineOp::addWork(rs::Work &work, const Rules &rules) {
  const double rows = rules.rowsOf(getType());
  const double termsEach =
      static_cast<double>(getRows().size()) / static_cast<double>(batchOf(*this));
  if (termsEach > 1)
    work.sum(rows * (1 + termsEach / 8), rows);
  addDescents(work, *this, rules);
}

} // namespace ringsmith::rlwe
