// fhe.div, which becomes a product with the reciprocals.

#include "dialects/fhe/ops/Common.h"

using namespace mlir;

namespace ringsmith::fhe {

LogicalResult DivOp::verify() {
  if (!constantOf(getRhs()))
    return emitOpError("must divide by a constant");
  return verifyBinary(*this);
}

LogicalResult DivOp::canonicalize(DivOp op, PatternRewriter &rewriter) {
  Builder builder(op);
  const Numbers divisors = *constantOf(op.getRhs());
  Table<Rounded> reciprocals(divisors.shape);
  for (auto [offset, reciprocal] : llvm::enumerate(reciprocals.data)) {
    const Scalar divisor = divisors[static_cast<int64_t>(offset)];
    reciprocal = builder.arithmetic.add({1.0L / divisor}, {0});
    // A complex quotient takes a few operations.
    if (!isPowerOfTwo(divisor))
      reciprocal.error += static_cast<double>(4 * extendedPrecision / std::abs(divisor));
  }
  rewriter.replaceOp(op, builder.multiply(op.getLhs(), builder.constant(reciprocals)));
  return success();
}

} // namespace ringsmith::fhe
