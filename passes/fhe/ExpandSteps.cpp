// Replaces each op that has stayed whole by what its `expand` builds.

#include "passes/fhe/Passes.h"
#include "passes/fhe/Simplify.h"

using namespace mlir;

namespace ringsmith::fhe {

#define GEN_PASS_DEF_EXPANDSTEPS
#include "passes/fhe/Passes.h.inc"

namespace {

struct ExpandStepsPass : impl::ExpandStepsBase<ExpandStepsPass> {
  void runOnOperation() override {
    for (ExpandOpInterface op : rs::opsOf<ExpandOpInterface>(getOperation())) {
      const FailureOr<Value> value = op.expand();
      if (failed(value))
        return signalPassFailure();
      if (*value != op->getResult(0))
        op->getResult(0).replaceAllUsesWith(*value);
    }
    tidy(getOperation());
  }
};

} // namespace
} // namespace ringsmith::fhe
