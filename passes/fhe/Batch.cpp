// Stacks the like products of a Python loop into one op.
//
// A value's *generation* is the number of nonlinear ops on the longest path to it, so nonlinear ops
// of one generation do not depend on each other. The ops are sorted so. Those of one are alike if
// they have the same attributes and types, and if their operands are linear in the same values, as
// x[0] and x[1] are: then stacking the operands is one cheap linear op.

#include "passes/fhe/Passes.h"
#include "passes/fhe/Simplify.h"

#include "llvm/ADT/MapVector.h"

#include <map>

using namespace mlir;

namespace ringsmith::fhe {

#define GEN_PASS_DEF_BATCH
#include "passes/fhe/Passes.h.inc"

namespace {

constexpr size_t smallestBatch = 4;

/// `values` along a new last axis.
Value stack(Builder &builder, ArrayRef<Value> values) {
  const ArrayRef<int64_t> shape = shapeOf(values[0]);
  Axes stacked(shape);
  stacked.push_back(std::ssize(values));
  Axes axes = labelsFrom(0, shape.size());
  axes.push_back(LinearMap::active);
  std::vector<Piece> pieces;
  for (const Value value : values)
    pieces.push_back({value, LinearMap(shape, stacked, axes, {{std::ssize(pieces), 0, 1}})});
  return builder.linear(stacked, pieces);
}

class Batcher {
public:
  void run(rs::CircuitOp circuit) {
    // The nonlinear ops of generation g are stage 2g - 1, and the linear ones after them stage 2g.
    std::map<int64_t, SmallVector<Operation *>> stages;
    DenseMap<Value, int64_t> generations;
    Operation *end = *circuit.getOps<OutputOp>().begin();
    const SmallVector<Operation *> original(
        llvm::make_pointer_range(llvm::make_range(circuit.getBody()->begin(), end->getIterator())));
    for (Operation *op : original) {
      int64_t generation = 0;
      for (const Value operand : rs::readsOf(op))
        generation = std::max(generation, generations.lookup(operand));
      const int64_t step = isLinear(op) || isa<ConstantOp, InputOp>(op) ? 0 : 1;
      for (const Value result : op->getResults())
        generations[result] = generation + step;
      stages[2 * generation + step].push_back(op);
    }

    for (const auto &[stage, ops] : stages) {
      for (Operation *op : ops) {
        op->moveBefore(end);
        for (const Value result : op->getResults())
          noteOrigin(result);
      }
      if (stage % 2 == 1)
        batchLikeOps(ops, end);
    }
    // The user's order keeps fewer values alive.
    if (!changed)
      for (Operation *op : original)
        op->moveBefore(end);
  }

private:
  /// Numbers `value` by the values in which it is linear. Constants have number 0.
  void noteOrigin(Value value) {
    Operation *op = value.getDefiningOp();
    if (isa_and_nonnull<ConstantOp>(op))
      return;
    if (!isLinear(op)) {
      origins[value] = ++lastOrigin;
      return;
    }
    std::vector<size_t> sources;
    for (const Value operand : op->getOperands())
      if (const size_t origin = origins.lookup(operand))
        sources.push_back(origin);
    llvm::sort(sources);
    sources.erase(llvm::unique(sources), sources.end());
    origins[value] = sources.size() == 1
                         ? sources[0]
                         : mixtures.try_emplace(sources, ++lastOrigin).first->second;
  }

  void batchLikeOps(ArrayRef<Operation *> ops, Operation *end) {
    using Side = std::pair<Type, size_t>;
    llvm::MapVector<std::tuple<Attribute, Type, Side, Side>, SmallVector<Operation *>> groups;
    const auto sideOf = [&](Value value) { return Side(value.getType(), origins.lookup(value)); };
    for (Operation *op : ops) {
      if (!isa<ContractOp, PolyvalOp>(op) || !isSecret(op->getResult(0)))
        continue;
      // The factors of a product may come in either order.
      if (auto contract = dyn_cast<ContractOp>(op);
          contract && isSecret(contract.getRhs()) &&
          origins.lookup(contract.getRhs()) < origins.lookup(contract.getLhs()))
        contract.swapFactors();
      groups[{op->getPropertiesAsAttribute(), op->getResult(0).getType(),
              sideOf(op->getOperands().front()), sideOf(op->getOperands().back())}]
          .push_back(op);
    }
    for (const auto &[key, group] : groups)
      if (group.size() >= smallestBatch)
        batch(group, end);
  }

  void batch(ArrayRef<Operation *> group, Operation *end) {
    Builder builder(group[0]);
    builder.setInsertionPoint(end);
    const ArrayRef<int64_t> shape = shapeOf(group[0]->getResult(0));
    const auto rank = std::ssize(shape);
    const auto operands = [&](unsigned side) {
      return llvm::map_to_vector(group, [&](Operation *op) { return op->getOperand(side); });
    };

    Value batched;
    if (auto contract = dyn_cast<ContractOp>(group[0])) {
      Axes labels[2] = {Axes(contract.getLhsLabels()), Axes(contract.getRhsLabels())};
      Value factors[2] = {contract.getLhs(), contract.getRhs()};
      for (const unsigned side : {0, 1}) {
        for (int64_t &label : labels[side])
          label += label >= rank ? 1 : 0;
        if (llvm::all_equal(operands(side)) && !llvm::all_equal(operands(1 - side)))
          continue;
        const bool square = side == 1 && operands(0) == operands(1);
        factors[side] = square ? factors[0] : stack(builder, operands(side));
        labels[side].push_back(rank);
      }
      batched = builder.contract(factors[0], labels[0], factors[1], labels[1], rank + 1);
    } else {
      const Value input = stack(builder, operands(0));
      Operation *polyval = builder.clone(*group[0]);
      polyval->setOperand(0, input);
      batched = polyval->getResult(0);
      batched.setType(input.getType());
    }

    noteOrigin(batched);
    for (auto [number, op] : llvm::enumerate(group)) {
      builder.setLoc(op->getLoc());
      const LinearMap pick(shapeOf(batched), shape, labelsFrom(0, rank),
                           {{0, static_cast<int64_t>(number), 1}});
      const Value slice = builder.linear(shape, Piece{batched, pick});
      noteOrigin(slice);
      op->replaceAllUsesWith(ValueRange(slice));
    }
    changed = true;
  }

  DenseMap<Value, size_t> origins;
  std::map<std::vector<size_t>, size_t> mixtures;
  size_t lastOrigin = 0;
  bool changed = false;
};

struct BatchPass : impl::BatchBase<BatchPass> {
  void runOnOperation() override {
    Batcher().run(getOperation());
    tidy(getOperation());
  }
};

} // namespace
} // namespace ringsmith::fhe
