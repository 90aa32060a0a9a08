// Levels are planned before primes, one for each product. Under an exact scheme the noise may not
// have grown past a prime between two of them. Then the rescale between them does nothing.

#include "passes/rlwe/Passes.h"
#include "passes/schemes/NoiseAnalysis.h"

using namespace mlir;

namespace ringsmith::rlwe {

#define GEN_PASS_DEF_DROPIDLERESCALES
#include "passes/rlwe/Passes.h.inc"

namespace {

struct DropIdleRescales : impl::DropIdleRescalesBase<DropIdleRescales> {
  void runOnOperation() override {
    const Setting setting(getOperation());
    const func::FuncOp circuit = circuitOf(getOperation());
    for (const Value value : ciphertextsOf(circuit)) {
      auto op = value.getDefiningOp<RescaleOp>();
      if (op && setting.levels[op.getType().getLevel()].primes ==
                    setting.levels[op.getInput().getType().getLevel()].primes) {
        op.replaceAllUsesWith(op.getInput());
        op.erase();
      }
    }
    updateSignature(circuit);
  }
};

} // namespace
} // namespace ringsmith::rlwe
