// Makes every result secret, so that the client decrypts them all alike.

#include "passes/fhe/Builder.h"
#include "passes/fhe/Passes.h"

using namespace mlir;

namespace ringsmith::fhe {

#define GEN_PASS_DEF_HIDERESULTS
#include "passes/fhe/Passes.h.inc"

namespace {

struct HideResultsPass : impl::HideResultsBase<HideResultsPass> {
  void runOnOperation() override {
    func::FuncOp circuit = getOperation();
    Operation *terminator = circuit.front().getTerminator();
    for (OpOperand &result : terminator->getOpOperands()) {
      const Value value = result.get();
      if (isSecret(value))
        continue;
      Builder builder(terminator, value);
      builder.setLoc(value.getLoc());
      const Value zero = builder.zero(shapeOf(value), /*secret=*/true);
      result.set(builder.add(zero, value));
      const auto magnitude =
          circuit.getResultAttrOfType<FloatAttr>(result.getOperandNumber(), "fhe.magnitude");
      if (!magnitude)
        continue;
      const auto setBound = [&](Value secret, double bound) {
        secret.getDefiningOp()->setAttr(
            "fhe.bound",
            boundAttribute(&getContext(), Table<double>::uniform(shapeOf(value).size(), bound)));
      };
      setBound(zero, 0);
      setBound(result.get(), magnitude.getValueAsDouble());
    }
    tidy(circuit);
  }
};

} // namespace
} // namespace ringsmith::fhe
