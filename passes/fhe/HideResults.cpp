// Makes every output secret, so that the client decrypts them all alike. Simplification may also
// have found a loop's first or next state to be public, and only secret rows can be pooled.

#include "passes/fhe/Passes.h"
#include "passes/fhe/Simplify.h"

using namespace mlir;

namespace ringsmith::fhe {

#define GEN_PASS_DEF_HIDERESULTS
#include "passes/fhe/Passes.h.inc"

namespace {

void hide(OpOperand &use) {
  const Value value = use.get();
  if (isSecret(value))
    return;
  Operation *user = use.getOwner();
  Builder builder(isa<OutputOp>(user) ? firstOutputOf(rs::circuitOf(user)).getOperation() : user,
                  value);
  builder.setLoc(value.getLoc());
  const Value zero = builder.zero(shapeOf(value), /*secret=*/true);
  use.set(builder.add(zero, value));
  if (!boundOf(value))
    return;
  zero.getDefiningOp<LinearOp>().setBoundAttr(
      boundAttribute(builder.getContext(), Table<double>::uniform(shapeOf(value).size(), 0)));
  use.get().getDefiningOp<AddOp>().setBoundAttr(boundOf(value));
}

struct HideResultsPass : impl::HideResultsBase<HideResultsPass> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      if (isa<OutputOp, rs::RepeatOp, rs::YieldOp>(op))
        llvm::for_each(op->getOpOperands(), hide);
      else if (auto pool = dyn_cast<PoolOp>(op))
        hide(pool.getInputMutable());
    });
    tidy(getOperation());
  }
};

} // namespace
} // namespace ringsmith::fhe
