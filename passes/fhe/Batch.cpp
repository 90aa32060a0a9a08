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
/// Interleaving the steps of several expressions saves a few products, but takes a rotation a step.
constexpr size_t longLoop = 16;

/// One of the nested loops that made a group of products, and which factors change in it.
struct Loop {
  int64_t extent;
  std::array<bool, 2> varies;
};

/// The loops, from the outermost in, by where each side's factors repeat. With the factors
///
///   a b a b c d c d
///   u v w x u v w x
///
/// both change in the innermost loop, the second in the next and the first in the outermost: that
/// is a product of 2 x 2 matrices. Factors with no such pattern are of one loop.
SmallVector<Loop> findLoops(const std::array<SmallVector<Value>, 2> &factors) {
  const int64_t count = std::ssize(factors[0]);
  SmallVector<Loop> loops;
  for (int64_t stride = 1; stride < count; stride *= loops.front().extent) {
    const auto variesAt = [&](int64_t step) {
      return std::array{factors[0][step * stride] != factors[0][0],
                        factors[1][step * stride] != factors[1][0]};
    };
    Loop loop{2, variesAt(1)};
    while (loop.extent * stride < count && variesAt(loop.extent) == loop.varies)
      ++loop.extent;
    const auto repeats = [&](unsigned side) {
      return llvm::all_of(llvm::seq(count), [&](int64_t i) {
        return factors[side][i] == factors[side][i - i / stride % loop.extent * stride];
      });
    };
    if (count % (stride * loop.extent) != 0 ||
        !(loop.varies[0] || (loop.varies[1] && repeats(0))) || !(loop.varies[1] || repeats(1)))
      return {{count, {true, true}}};
    loops.insert(loops.begin(), loop);
  }
  return loops;
}

/// `values` along new last axes of those `extents`.
Value stack(Builder &builder, ArrayRef<Value> values, ArrayRef<int64_t> extents) {
  const ArrayRef<int64_t> shape = shapeOf(values[0]);
  Axes stacked(shape);
  llvm::append_range(stacked, extents);
  Axes axes = labelsFrom(0, shape.size());
  axes.append(extents.size(), LinearMap::active);
  std::vector<Piece> pieces;
  for (const Value value : values)
    pieces.push_back({value, LinearMap(shape, stacked, axes, {{std::ssize(pieces), 0, 1}})});
  return builder.linear(stacked, pieces);
}

/// One product for all pairs of `factors`, each of which is like `first`.
Value batchProducts(Builder &builder, ContractOp first,
                    const std::array<SmallVector<Value>, 2> &factors) {
  const SmallVector<Loop> loops = findLoops(factors);
  const Axes extents(llvm::map_range(loops, [](const Loop &loop) { return loop.extent; }));
  const auto rank = std::ssize(shapeOf(first));
  std::array labels{Axes(first.getLhsLabels()), Axes(first.getRhsLabels())};
  std::array<Value, 2> stacks;
  for (const unsigned side : {0, 1}) {
    for (int64_t &label : labels[side])
      label += label >= rank ? std::ssize(loops) : 0;
    Axes own;
    for (auto [depth, loop] : llvm::enumerate(loops))
      if (loop.varies[side]) {
        labels[side].push_back(rank + static_cast<int64_t>(depth));
        own.push_back(loop.extent);
      }
    SmallVector<Value> distinct;
    const Value *next = factors[side].begin();
    forEachIndex(extents, [&](ArrayRef<int64_t> index) {
      if (llvm::equal(index, loops,
                      [&](int64_t i, const Loop &loop) { return i == 0 || loop.varies[side]; }))
        distinct.push_back(*next);
      ++next;
    });
    const bool isSquare = side == 1 && factors[0] == factors[1];
    stacks[side] = isSquare ? stacks[0] : own.empty() ? distinct[0] : stack(builder, distinct, own);
  }
  return builder.contract(stacks[0], labels[0], stacks[1], labels[1], rank + std::ssize(loops));
}

class Batcher {
public:
  void run(rs::CircuitOp circuit) {
    // The nonlinear ops of generation g are stage 2g - 1, and the linear ones after them stage 2g.
    std::map<int64_t, SmallVector<Operation *>> stages;
    DenseMap<Value, int64_t> generations;
    Operation *end = firstOutputOf(circuit);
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
    for (const auto &[key, group] : groups) {
      // Each expression of a long loop gets a stack of its own, as its array form would.
      llvm::MapVector<Location, SmallVector<Operation *>> byPlace;
      for (Operation *op : group)
        byPlace[op->getLoc()].push_back(op);
      SmallVector<Operation *> rest;
      for (Operation *op : group)
        if (byPlace[op->getLoc()].size() < longLoop)
          rest.push_back(op);
      for (const auto &[place, own] : byPlace)
        if (own.size() >= longLoop)
          batch(own, end);
      if (rest.size() >= smallestBatch)
        batch(rest, end);
    }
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
      batched = batchProducts(builder, contract, {operands(0), operands(1)});
    } else {
      const Value input = stack(builder, operands(0), std::ssize(group));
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
    if (failed(requireOutputs(getOperation())))
      return signalPassFailure();
    Batcher().run(getOperation());
    tidy(getOperation());
  }
};

} // namespace
} // namespace ringsmith::fhe
