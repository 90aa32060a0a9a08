#include "passes/analysis/Depth.h"

using namespace mlir;

namespace ringsmith {

void Depths::visit(Block &block) {
  for (Operation &op : block) {
    unsigned depth = 0;
    for (const Value operand : op.getOperands())
      depth = std::max(depth, depths.lookup(operand));
    if (op.getNumRegions() == 0 || op.getRegion(0).empty()) {
      depth += depthOf(&op);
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
