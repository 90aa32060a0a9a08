#include "passes/analysis/Depth.h"

using namespace mlir;

namespace ringsmith {

bool spendsLevels(Operation *op) {
  return op
      ->walk([](Operation *inner) {
        return depthOf(inner) > 0 ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

void Depths::visit(rs::RepeatOp loop) {
  const auto deepen = [&](ValueRange from) {
    const auto found = llvm::map_to_vector(from, [&](Value value) { return depths.lookup(value); });
    bool changed = false;
    for (auto [state, depth] : llvm::zip(loop.getStates(), found))
      changed |= std::exchange(depths[state], std::max(depths[state], depth)) < depth;
    return changed;
  };
  deepen(loop.getFirsts());
  for (uint64_t round = 1;; ++round) {
    visit(*loop.getBody());
    if (round == loop.getCount() || !deepen(loop.getNexts()))
      break;
  }
  for (auto [state, next, result] : llvm::zip(loop.getStates(), loop.getNexts(), loop.getResults()))
    depths[result] = std::max(depths.lookup(state), depths.lookup(next));
}

void Depths::visit(Block &block) {
  for (Operation &op : block) {
    if (auto loop = dyn_cast<rs::RepeatOp>(op); loop && spendsLevels(loop)) {
      visit(loop);
      continue;
    }
    unsigned depth = 0;
    for (const Value operand : op.getOperands())
      depth = std::max(depth, depths.lookup(operand));
    if (op.getNumRegions() == 0 || op.getRegion(0).empty()) {
      auto own = dyn_cast<rs::DepthOpInterface>(op);
      depth = own && own.refreshes() && since == Since::Refresh ? 0 : depth + depthOf(&op);
    } else if (isa<rs::ProcedureOp>(op)) {
      const unsigned outside = deepest;
      visit(op.getRegion(0).front());
      deepest = outside;
    } else {
      for (const Value argument : op.getRegion(0).getArguments())
        depths[argument] = depth;
      visit(op.getRegion(0).front());
      for (const Value yielded : rs::yieldedBy(&op))
        depth = std::max(depth, depths.lookup(yielded));
    }
    for (const Value result : op.getResults())
      depths[result] = depth;
    deepest = std::max(deepest, depth);
  }
}

} // namespace ringsmith
