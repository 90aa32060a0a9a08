// Puts the work for each chunk before all pools, and what needs their totals after them.
//
// An op is *late* if it depends on a pool, or on the number of rows, which is known only once the
// last chunk has come. Late ops run once. All others run for each chunk.

#include "dialects/fhe/Fhe.h"
#include "passes/poly/Passes.h"
#include "runtime/format/Manifest.h"

using namespace mlir;

namespace ringsmith::poly {

#define GEN_PASS_DEF_SPLITATPOOLS
#include "passes/poly/Passes.h.inc"

namespace {

/// The analyses are over, and a pool may lie within.
void inlineCarriedLoops(rs::CircuitOp circuit) {
  for (rs::RepeatOp loop : llvm::make_early_inc_range(circuit.getOps<rs::RepeatOp>()))
    if (loop.isCarried())
      rs::unroll(loop);
}

LogicalResult split(rs::CircuitOp circuit) {
  DenseSet<Value> lateValues;
  SmallVector<Operation *> pools, late, outputs;
  for (Operation &op : *circuit.getBody()) {
    auto input = dyn_cast<fhe::InputOp>(op);
    auto output = dyn_cast<OutputOp>(op);
    const bool isLate =
        llvm::any_of(rs::readsOf(&op), [&](Value read) { return lateValues.contains(read); });
    if (isLate && (isa<PoolOp>(op) || (output && output.getByRow())))
      return emitError(op.getLoc(), "a result for all rows may not feed back into the rows");
    if (isa<PoolOp>(op))
      pools.push_back(&op);
    else if (output)
      outputs.push_back(&op);
    else if (isLate)
      late.push_back(&op);
    if (isLate || isa<PoolOp>(op) || (input && input.getName() == StringRef(rowCountName)))
      lateValues.insert_range(op.getResults());
  }
  if (pools.empty())
    return success();
  for (Operation *op : llvm::concat<Operation *>(pools, late, outputs))
    op->moveBefore(circuit.getBody(), circuit.getBody()->end());
  return success();
}

struct SplitAtPools : impl::SplitAtPoolsBase<SplitAtPools> {
  void runOnOperation() override {
    inlineCarriedLoops(getOperation());
    if (failed(split(getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace ringsmith::poly
