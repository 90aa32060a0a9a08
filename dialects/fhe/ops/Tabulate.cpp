// fhe.tabulate. `fhe-interpolate` makes it a polynomial.

#include "dialects/fhe/ops/Common.h"

using namespace mlir;

namespace ringsmith::fhe {

LogicalResult TabulateOp::verify() {
  if (getValues().empty())
    return emitOpError("needs values");
  return verifyElementwise(*this);
}

unsigned TabulateOp::getDepth() {
  return isSecret(*this) ? llvm::Log2_64_Ceil(getValues().size()) : 0;
}

FailureOr<Table<Range>> TabulateOp::inferRange(const Ranges & /*ranges*/) {
  const auto [least, greatest] = std::ranges::minmax(getValues());
  return Table<Range>::uniform(shapeOf(*this).size(), {.low = static_cast<long double>(least),
                                                       .high = static_cast<long double>(greatest),
                                                       .whole = true});
}

void TabulateOp::describeInClear(clear::Instruction &instruction) {
  instruction.kind = clear::Instruction::Kind::Table;
  instruction.lists = {{getFirstAttr().getInt()}, getValues().vec()};
}

} // namespace ringsmith::fhe
