// Makes a loop of the way from the carried inputs to the outputs of their names.
//
// Only what lies on that way goes into the loop, since all of it must keep the state's level or be
// bootstrapped. The rest stays before the loop, or moves after it if it depends on the state. What
// it reads from within leaves the loop as one more state. With t carried:
//
//   u = 2 * x                     u = 2 * x
//   s = t + u                     s, old = repeat from (t, 0) { (a, _) -> (a + u, a) }
//   d = t * s                     d = old * s
//   output "t" s, "d" d           output "t" s, "d" d

#include "passes/fhe/Passes.h"
#include "passes/fhe/Simplify.h"

using namespace mlir;

namespace ringsmith::fhe {

#define GEN_PASS_DEF_CARRYSTATE
#include "passes/fhe/Passes.h.inc"

namespace {

/// The ops that depend on `firsts`, in order, outputs aside.
SmallVector<Operation *> dependentsOf(rs::CircuitOp circuit, ValueRange firsts) {
  DenseSet<Value> varying(firsts.begin(), firsts.end());
  SmallVector<Operation *> ops;
  for (Operation &op : *circuit.getBody())
    if (!isa<OutputOp>(op) &&
        llvm::any_of(rs::readsOf(&op), [&](Value read) { return varying.contains(read); })) {
      ops.push_back(&op);
      varying.insert_range(op.getResults());
    }
  return ops;
}

/// Those of `ops` on which `nexts` depend.
DenseSet<Operation *> neededFor(ArrayRef<Operation *> ops, ValueRange nexts) {
  DenseSet<Value> needed(nexts.begin(), nexts.end());
  DenseSet<Operation *> found;
  for (Operation *op : llvm::reverse(ops))
    if (llvm::any_of(op->getResults(), [&](Value result) { return needed.contains(result); })) {
      found.insert(op);
      needed.insert_range(rs::readsOf(op));
    }
  return found;
}

void formLoop(rs::CircuitOp circuit, ArrayRef<OutputOp> carried, ArrayRef<Value> inputs) {
  Block &top = *circuit.getBody();
  Operation *end = firstOutputOf(circuit);
  SmallVector<Value> firsts(inputs);
  auto nexts = llvm::map_to_vector(carried, [](OutputOp op) -> Value { return op.getValue(); });
  const SmallVector<Operation *> dependents = dependentsOf(circuit, inputs);
  const DenseSet<Operation *> inner = neededFor(dependents, nexts);

  // The uses that will lie after the loop, each with the number of the result that serves it.
  SmallVector<std::pair<OpOperand *, size_t>> later;
  const auto handOut = [&](Value value) {
    for (OpOperand &use : value.getUses()) {
      if (inner.contains(top.findAncestorOpInBlock(*use.getOwner())) ||
          llvm::is_contained(carried, dyn_cast<OutputOp>(use.getOwner())))
        continue;
      if (!llvm::is_contained(nexts, value)) {
        firsts.push_back(Builder(end, value).zero(shapeOf(value), /*secret=*/true));
        nexts.push_back(value);
      }
      later.emplace_back(&use, llvm::find(nexts, value) - nexts.begin());
    }
  };
  llvm::for_each(inputs, handOut);
  for (Operation *op : dependents)
    if (inner.contains(op))
      llvm::for_each(op->getResults(), handOut);

  OutputOp first = carried.front();
  ImplicitLocOpBuilder builder(first.getValue().getLoc(), end);
  const auto types = llvm::to_vector(ValueRange(firsts).getTypes());
  auto loop = rs::RepeatOp::create(builder, types, firsts, 1, nullptr, nullptr, *first.getRounds());
  Block *body = builder.createBlock(&loop.getRegion(), {}, types,
                                    SmallVector<Location>(types.size(), loop.getLoc()));
  Operation *yield = rs::YieldOp::create(builder, nexts);
  for (Operation *op : dependents)
    op->moveBefore(inner.contains(op) ? yield : end);
  for (auto [use, number] : later)
    use->set(loop.getResult(number));
  for (auto [output, result] : llvm::zip(carried, loop.getResults()))
    output->setOperand(0, result);
  for (size_t number = 0; number < inputs.size(); ++number)
    Value(inputs[number]).replaceAllUsesExcept(body->getArgument(number), loop);
}

struct CarryStatePass : impl::CarryStateBase<CarryStatePass> {
  void runOnOperation() override {
    rs::CircuitOp circuit = getOperation();
    SmallVector<OutputOp> carried;
    SmallVector<Value> inputs;
    const SmallVector<InputOp> all = rs::opsOf<InputOp>(circuit);
    for (OutputOp output : circuit.getOps<OutputOp>()) {
      if (!output.getRounds())
        continue;
      const auto *input = llvm::find_if(all, [&](InputOp op) {
        return op.getName() == output.getName() && isSecret(op) &&
               shapeOf(op) == shapeOf(output.getValue());
      });
      if (input == all.end()) {
        output.emitOpError("needs a secret input of its name and shape, to be carried");
        return signalPassFailure();
      }
      carried.push_back(output);
      inputs.push_back((*input)->getResult(0));
    }
    if (!carried.empty())
      formLoop(circuit, carried, inputs);
  }
};

} // namespace
} // namespace ringsmith::fhe
