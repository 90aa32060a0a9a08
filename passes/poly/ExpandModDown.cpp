// Expands each rounded division by a product of primes D:
//
//   mod_down(x) = (x - [x]_D) / D,  with [x]_D the centred residue, converted to the primes that
//   stay
//
// Before that, successive divisions are merged.

#include "dialects/poly/PolyBuilder.h"
#include "passes/poly/Passes.h"

#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace mlir;

namespace ringsmith::poly {

#define GEN_PASS_DEF_EXPANDMODDOWN
#include "passes/poly/Passes.h.inc"

namespace {

LogicalResult expand(ModDownOp op, PatternRewriter &rewriter) {
  PolyBuilder builder(op.getLoc(), rewriter);
  const RnsType type = op.getType();
  const Positions lost = without(typeOf(op.getInput()).getPrimes(), type.getPrimes());
  const Value kept = builder.to<LimbsOp>(op.getInput(), type.getPrimes());
  const Value remainder =
      builder.to<ConvertOp>(builder.to<LimbsOp>(op.getInput(), lost), type.getPrimes());
  rs::SparseMatrix difference;
  for (int64_t i = 0; i < type.getBatch(); ++i) {
    difference.add(i, i);
    difference.add(i, type.getBatch() + i, -1);
  }
  rewriter.replaceOpWithNewOp<DivideOp>(op, type,
                                        builder.combine(type, {kept, remainder}, difference),
                                        llvm::to_vector_of<int32_t>(lost));
  return success();
}

struct ExpandModDown : impl::ExpandModDownBase<ExpandModDown> {
  void runOnOperation() override {
    for (const auto rewrite : {ModDownOp::canonicalize, expand}) {
      RewritePatternSet patterns(&getContext());
      walkAndApplyPatterns(getOperation(), std::move(patterns.add(rewrite)));
    }
  }
};

} // namespace
} // namespace ringsmith::poly
