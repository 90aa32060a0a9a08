// Levels are planned before primes, one for each product. Under an exact scheme the noise may not
// have grown past a prime between two of them. Then the rescale between them does nothing.

#include "dialects/rs/Setting.h"
#include "passes/rlwe/Passes.h"

using namespace mlir;

namespace ringsmith::rlwe {

#define GEN_PASS_DEF_DROPIDLERESCALES
#include "passes/rlwe/Passes.h.inc"

namespace {

struct DropIdleRescales : impl::DropIdleRescalesBase<DropIdleRescales> {
  void runOnOperation() override {
    if (!getOperation().getChain())
      return;
    const rs::Setting setting(getOperation());
    const auto primesOf = [&](Value value) {
      return setting.levels[typeOf(value).getLevel()].primes;
    };
    // A region's values keep their types.
    for (RescaleOp op : rs::opsOf<RescaleOp>(getOperation()))
      if (primesOf(op) == primesOf(op.getInput()) &&
          llvm::none_of(op->getUsers(), llvm::IsaPred<rs::RepeatOp, rs::YieldOp>)) {
        op.replaceAllUsesWith(op.getInput());
        op.erase();
      }
  }
};

} // namespace
} // namespace ringsmith::rlwe
