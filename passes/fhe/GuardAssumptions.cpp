// Numbers the assumptions by their lines, and gives each its margin.

#include "passes/fhe/Passes.h"

using namespace mlir;

namespace ringsmith::fhe {

#define GEN_PASS_DEF_GUARDASSUMPTIONS
#include "passes/fhe/Passes.h.inc"

namespace {

bool mayHavePole(ApproximateOp op) {
  return isSecret(op) && !llvm::is_contained({"sigmoid", "tanh", "exp", "expm1"}, op.getFunction());
}

/// A range of one sign probably keeps off a pole at 0, so its margin takes a quarter of that
/// distance at most.
double marginBesidePole(AssumeOp op, double margin) {
  for (const Range &x : op.getPromise().data)
    if (x.leastMagnitude() > 0)
      margin = std::min(margin, static_cast<double>(x.leastMagnitude() / (x.high - x.low) / 2));
  return std::max(margin, AssumeOp::negligibleMargin);
}

struct GuardAssumptionsPass : impl::GuardAssumptionsBase<GuardAssumptionsPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(requireOutputs(getOperation())))
      return signalPassFailure();
    const bool isExact = arithmeticOf(getOperation()).exact;
    const bool hasPoles = llvm::any_of(rs::opsOf<ApproximateOp>(getOperation()), mayHavePole);
    DenseMap<Location, uint32_t> numbers;
    for (AssumeOp op : assumptionsOf(getOperation())) {
      if (isExact || op.getUnused()) {
        op.setUnused(true);
        continue;
      }
      op.setNumber(numbers.try_emplace(op.getLoc(), numbers.size() + 1).first->second);
      op.setMargin(hasPoles ? marginBesidePole(op, margin) : margin.getValue());
    }
  }
};

} // namespace

SmallVector<AssumeOp> assumptionsOf(rs::CircuitOp circuit) {
  return rs::opsOf<AssumeOp>(circuit, [](AssumeOp op) { return !op.getProved() && isSecret(op); });
}

} // namespace ringsmith::fhe
