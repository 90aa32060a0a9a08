// Unrolls the loops that cannot stay loops.
//
// What a loop computes from values that never change has been moved out of it, and may spend levels
// as it likes. The rest must be linear, since the analyses of loops rest on that.

#include "passes/analysis/Depth.h"
#include "passes/fhe/Passes.h"
#include "passes/fhe/Simplify.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace ringsmith::fhe {

#define GEN_PASS_DEF_UNROLLLOOPS
#include "passes/fhe/Passes.h.inc"

namespace {

bool canStay(rs::RepeatOp loop) {
  const auto isFree = [](Operation &op) {
    return isa<rs::RepeatOp, rs::YieldOp, ConjOp>(op) || (isLinear(&op) && depthOf(&op) == 0);
  };
  return llvm::all_of(loop.getResults(), isSecret) && llvm::all_of(*loop.getBody(), isFree);
}

void unroll(rs::RepeatOp loop) {
  OpBuilder builder(loop);
  SmallVector<Value> state(loop.getFirsts());
  for (uint64_t round = 0; round < loop.getCount(); ++round) {
    IRMapping copies;
    copies.map(loop.getStates(), state);
    for (Operation &op : loop.getBody()->without_terminator())
      builder.clone(op, copies);
    state = llvm::map_to_vector(loop.getNexts(),
                                [&](Value next) { return copies.lookupOrDefault(next); });
  }
  loop->replaceAllUsesWith(state);
  loop.erase();
}

struct UnrollLoopsPass : impl::UnrollLoopsBase<UnrollLoopsPass> {
  using Base::Base;

  void runOnOperation() override {
    if (getOperation().getOps<rs::RepeatOp>().empty())
      return;
    simplify(getOperation());
    tidy(getOperation());
    // Inner loops come first.
    for (const rs::RepeatOp loop : rs::opsOf<rs::RepeatOp>(getOperation()))
      if (all || !canStay(loop))
        unroll(loop);
    tidy(getOperation());
  }
};

} // namespace
} // namespace ringsmith::fhe
