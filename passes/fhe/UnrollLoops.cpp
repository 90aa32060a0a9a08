// Unrolls the loops that cannot stay loops.
//
// What a loop computes from values that never change has been moved out of it, and may spend levels
// as it likes. The rest must spend none, or so many that bootstraps are certain. Between
// the two, the rounds are better simplified together, and may then fit one chain.

#include "passes/analysis/Depth.h"
#include "passes/fhe/Passes.h"
#include "passes/fhe/Simplify.h"
#include "runtime/math/Security.h"

using namespace mlir;

namespace ringsmith::fhe {

#define GEN_PASS_DEF_UNROLLLOOPS
#include "passes/fhe/Passes.h.inc"

namespace {

bool isFree(Operation &op) {
  return isa<rs::YieldOp, ConjOp>(op) ||
         ((isa<rs::RepeatOp>(op) || isLinear(&op)) && !spendsLevels(&op));
}

bool isNonlinear(Operation *op) {
  return isa<ApproximateOp, PolyvalOp, ProdOp, OrderOpInterface>(op) ||
         (isa<MulOp, ContractOp>(op) && llvm::all_of(op->getOperands(), isSecret));
}

/// Whether its products alone are too deep for any chain, so that it will bootstrap.
bool mustBootstrap(rs::RepeatOp loop) {
  const rs::OptionsAttr options = rs::circuitOf(loop).getOptions();
  if (!options.getBootstrap() || options.getShareResults() || arithmeticOf(loop.getResult(0)).exact)
    return false;
  // No level is smaller than the noise of rounding, which passes 4 N; nor than the least prime.
  constexpr unsigned leastPrimeBits = 13;
  const uint32_t degree = options.getRingDegree().value_or(1 << 16);
  const unsigned most = options.getLogQ().value_or(
                            maxModulusBits(std::max(degree, 1U << 16), options.getSecurity())) /
                        std::max(leastPrimeBits, llvm::Log2_32(4 * degree));

  DenseMap<Value, uint64_t> depths;
  for (uint64_t round = 0; round < loop.getCount(); ++round) {
    for (Operation &op : loop.getBody()->without_terminator()) {
      uint64_t depth = 0;
      for (const Value read : rs::readsOf(&op))
        depth = std::max(depth, depths.lookup(read));
      // An inner loop that spends levels has stayed, and so is too deep itself.
      if (isa<rs::RepeatOp>(op) ? spendsLevels(&op) : isNonlinear(&op) && ++depth > most)
        return true;
      for (const Value result : op.getResults())
        depths[result] = depth;
    }
    const auto nexts =
        llvm::map_to_vector(loop.getNexts(), [&](Value next) { return depths.lookup(next); });
    bool deepens = false;
    for (auto [state, next] : llvm::zip(loop.getStates(), nexts))
      deepens |= std::exchange(depths[state], next) < next;
    if (!deepens)
      break;
  }
  return false;
}

/// A pool waits for all chunks, which no loop of the plan can.
bool canStay(rs::RepeatOp loop) {
  return llvm::all_of(loop.getResults(), isSecret) && rs::opsOf<PoolOp>(loop).empty() &&
         (llvm::all_of(*loop.getBody(), isFree) || mustBootstrap(loop));
}

struct UnrollLoopsPass : impl::UnrollLoopsBase<UnrollLoopsPass> {
  using Base::Base;

  void runOnOperation() override {
    if (getOperation().getOps<rs::RepeatOp>().empty())
      return;
    simplify(getOperation());
    tidy(getOperation());
    // Inner loops come first.
    for (rs::RepeatOp loop : rs::opsOf<rs::RepeatOp>(getOperation()))
      if (!loop.isCarried() && (all || !canStay(loop)))
        rs::unroll(loop);
    tidy(getOperation());
  }
};

} // namespace
} // namespace ringsmith::fhe
