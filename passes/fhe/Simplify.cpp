#include "passes/fhe/Simplify.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace mlir;

namespace ringsmith::fhe {
namespace {

struct Fold : OpInterfaceRewritePattern<ArrayOpInterface> {
  using Base::Base;

  LogicalResult matchAndRewrite(ArrayOpInterface op, PatternRewriter &rewriter) const override {
    SmallVector<OpFoldResult> results;
    if (failed(op->fold(results)))
      return failure();
    rewriter.replaceOp(op, cast<Value>(results.front()));
    return success();
  }
};

struct ChangeListener : RewriterBase::Listener {
  void notifyOperationModified(Operation * /*op*/) override { changed = true; }
  void notifyOperationErased(Operation * /*op*/) override { changed = true; }

  bool changed = false;
};

void removeDeadOps(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    if (op.use_empty() && isOpTriviallyDead(&op))
      op.erase();
    else if (auto loop = dyn_cast<rs::RepeatOp>(op))
      removeDeadOps(*loop.getBody());
  }
}

} // namespace

bool simplify(rs::CircuitOp circuit) {
  MLIRContext *context = circuit.getContext();
  RewritePatternSet patterns(context);
  patterns.add<Fold>(context);
  for (const RegisteredOperationName name : context->getRegisteredOperationsByDialect("fhe"))
    name.getCanonicalizationPatterns(patterns, context);
  ChangeListener listener;
  walkAndApplyPatterns(circuit, std::move(patterns), &listener);
  return listener.changed;
}

void tidy(rs::CircuitOp circuit) {
  removeDeadOps(*circuit.getBody());
  for (const rs::RepeatOp loop : rs::opsOf<rs::RepeatOp>(circuit))
    moveLoopInvariantCode(loop);

  DenseMap<Value, size_t> order;
  for (Value value : rs::valuesOf(circuit)) {
    order.try_emplace(value, order.size());
    Operation *op = value.getDefiningOp<ArrayOpInterface>();
    if (!op || op->getNumOperands() == 0 || isa<PoolOp>(op))
      continue;
    value.setType(
        tensorOf(shapeOf(value), elementOf(value), llvm::any_of(op->getOperands(), isSecret)));

    // A secret factor comes first, and then the earlier one, so that x * y and y * x are one op.
    auto contract = dyn_cast<ContractOp>(op);
    const auto rank = [&](Value factor) { return std::pair(!isSecret(factor), order.at(factor)); };
    if (contract && rank(contract.getRhs()) < rank(contract.getLhs()))
      contract.swapFactors();
  }

  IRRewriter rewriter(circuit.getContext());
  DominanceInfo dominance(circuit);
  eliminateCommonSubExpressions(rewriter, dominance, circuit);
}

void setElement(rs::CircuitOp circuit, Type element) {
  for (Value value : rs::valuesOf(circuit))
    value.setType(tensorOf(shapeOf(value), element, isSecret(value)));
}

} // namespace ringsmith::fhe
