// fhe.assume.

#include "dialects/fhe/ops/Common.h"

#include "llvm/Support/Path.h"

using namespace mlir;

namespace ringsmith::fhe {

LogicalResult AssumeOp::verify() {
  for (const ElementsAttr end : {getLow(), getHigh()}) {
    if (!broadcasts(end.getShapedType().getShape(), shapeOf(getInput())))
      return emitOpError("has a range that does not broadcast to its operand");
    if (failed(verifyNumbers(*this, end)))
      return failure();
  }
  return verifyElementwise(*this);
}

// No modular result depends on a range.
OpFoldResult AssumeOp::fold(FoldAdaptor /*adaptor*/) {
  return arithmeticOf(*this).modulus != 0 && getInput().getType() == getType() ? getInput()
                                                                               : Value();
}

Table<Range> AssumeOp::getPromise() { return between(getLow(), getHigh()); }

void AssumeOp::setPromise(const Table<Range> &ends) {
  const auto attribute = [&](long double Range::*end) {
    Table<Scalar> table = ends.map([&](const Range &x) { return Scalar(x.*end); });
    table.compact();
    return toAttribute(getContext(), table.shape, table.data, false);
  };
  setLowAttr(attribute(&Range::low));
  setHighAttr(attribute(&Range::high));
}

FailureOr<Table<Range>> AssumeOp::inferRange(const Ranges &ranges) {
  bool possible = true;
  Table<Range> result =
      zipTables(ranges.at(getInput()), getPromise(), [&](const Range &input, const Range &promise) {
        Range x = input.asReal();
        const long double slack = x.error + 1e-15L * x.magnitude();
        if (possible && (x.high + slack < promise.low || promise.high + slack < x.low)) {
          possible = false;
          mlir::emitError(getLoc()) << "this assumption can never hold: the value lies in "
                                    << x.text() << ", outside " << promise.text();
        }
        x.low = std::clamp(x.low, promise.low - x.error, promise.high + x.error);
        x.high = std::clamp(x.high, promise.low - x.error, promise.high + x.error);
        return x;
      });
  if (!possible)
    return failure();
  return result;
}

void AssumeOp::describeInClear(clear::Instruction &instruction) {
  instruction.kind = clear::Instruction::Kind::Assume;
  instruction.arrays = {clearArrayOf(*this, getLow()), clearArrayOf(*this, getHigh())};
  // The file's folder is none of the server's business.
  const auto place = getLoc()->findInstanceOf<FileLineColRange>();
  instruction.text = place ? (llvm::sys::path::filename(place.getFilename().getValue()) + ":" +
                              Twine(place.getStartLine()))
                                 .str()
                           : "circuit";
}

} // namespace ringsmith::fhe
