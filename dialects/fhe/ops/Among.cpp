// fhe.among.

#include "dialects/fhe/ops/Common.h"

using namespace mlir;

namespace ringsmith::fhe {

LogicalResult AmongOp::verify() {
  if (getOthers().empty())
    return emitOpError("needs values to lie among");
  return verifyElementwise(*this);
}

FailureOr<Table<Range>> AmongOp::inferRange(const Ranges &ranges) {
  Range ends = hull(ranges.at(getOthers().front()));
  for (const Value other : getOthers())
    ends = hull(ends, hull(ranges.at(other))).asReal();
  if (const Range x = hull(ranges.at(getInput())).asReal();
      getIndex() && (std::ceil(x.low) < ends.low || ends.high < std::floor(x.high))) {
    InFlightDiagnostic error = mlir::emitError(getLoc())
                               << "this index may lie anywhere in " << x.text()
                               << ", but the axis takes only " << ends.text();
    error.attachNote() << "narrow the ranges of the inputs, or use np.clip or `%`";
    return error;
  }
  if (getSpread())
    ends = {0, *getSpread() * std::pow(ends.high - ends.low, 2)};
  return ranges.at(getInput()).map([&](const Range &input) {
    Range x = input.asReal();
    x.low = std::clamp(x.low, ends.low, ends.high);
    x.high = std::clamp(x.high, ends.low, ends.high);
    return x;
  });
}

} // namespace ringsmith::fhe
