// fhe.settle and fhe.mask, which stand around the polynomials of a comparison.

#include "dialects/fhe/ops/Common.h"

using namespace mlir;

namespace ringsmith::fhe {

LogicalResult SettleOp::verify() {
  if (getUndecided() && getUndecided()->size() != 3)
    return emitOpError("needs three numbers for what is undecided");
  return verifyElementwise(*this);
}

FailureOr<Table<Range>> SettleOp::inferRange(const Ranges &ranges) {
  const double rounding = hull(ranges.at(getInput())).error;
  if (!(rounding <= roundingInAllowed * getAllowed())) {
    InFlightDiagnostic error =
        mlir::emitError(getLoc(), "rounding moves these operands too far to tell their order");
    error.attachNote() << "subtract large numbers first, or loosen resolution= or tolerance=";
    return error;
  }
  return Table<Range>::uniform(shapeOf(*this).size(), {-1, 1});
}

void SettleOp::describeInClear(clear::Instruction &instruction) {
  instruction.kind = clear::Instruction::Kind::Settle;
  if (!getUndecided())
    return;
  instruction.arrays.emplace_back().real = getUndecided()->vec();
  instruction.text = placeOf(*this);
}

LogicalResult MaskOp::verify() {
  if (!constantOf(getOne()))
    return emitOpError("needs a constant to mask with");
  return success(succeeded(verifyElementwise(*this)) && succeeded(verifyBinary(*this)));
}

FailureOr<Table<Range>> MaskOp::inferRange(const Ranges &ranges) { return ranges.at(getInput()); }

void MaskOp::describeInClear(clear::Instruction &instruction) {
  instruction.kind = clear::Instruction::Kind::Copy;
}

} // namespace ringsmith::fhe
