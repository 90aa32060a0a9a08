// fhe.mul, which becomes a contract.

#include "dialects/fhe/ops/Common.h"

using namespace mlir;

namespace ringsmith::fhe {

LogicalResult MulOp::verify() { return verifyBinary(*this); }

LogicalResult MulOp::canonicalize(MulOp op, PatternRewriter &rewriter) {
  rewriter.replaceOp(op, Builder(op).multiply(op.getLhs(), op.getRhs()));
  return success();
}

} // namespace ringsmith::fhe
