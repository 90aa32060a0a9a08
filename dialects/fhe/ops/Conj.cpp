// fhe.conj.

#include "dialects/fhe/ops/Common.h"

using namespace mlir;

namespace ringsmith::fhe {

LogicalResult ConjOp::verify() { return verifyElementwise(*this); }

OpFoldResult ConjOp::fold(FoldAdaptor /*adaptor*/) {
  const bool isReal = !isa<ComplexType>(elementOf(getInput()));
  return isReal && getInput().getType() == getType() ? getInput() : Value();
}

FailureOr<Table<Range>> ConjOp::inferRange(const Ranges &ranges) { return ranges.at(getInput()); }

void ConjOp::describeInClear(clear::Instruction &instruction) {
  instruction.kind = clear::Instruction::Kind::Conjugate;
}

} // namespace ringsmith::fhe
