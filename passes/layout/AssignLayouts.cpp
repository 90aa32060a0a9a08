// Assigns layouts.
//
// 1. Axes that must lie alike are tied: those that a linear op carries, and those with one label in
//    a contraction. Where a tie would put a class twice in one array, as in x + x.T, the operand
//    goes through an identity map that frees its axes. A loop's state is tied to its first and its
//    next value in the same way.
// 2. The active axes of a linear op may lie anywhere, but take the fewest rotations if each result
//    axis lies like the operand axis that it follows most closely. These are tied where possible.
// 3. The classes take slot bits, in the given order.

#include "dialects/fhe/Views.h"
#include "passes/layout/AxisClasses.h"
#include "passes/layout/Passes.h"

#include <set>

using namespace mlir;

namespace ringsmith::layout {

#define GEN_PASS_DEF_ASSIGNLAYOUTS
#include "passes/layout/Passes.h.inc"

namespace {

using Axis = AxisClasses::Axis;
using Space = AxisClasses::Space;

/// For each axis of an operand, the axis that it must lie like, if any.
using Wishes = SmallVector<std::optional<Axis>>;

/// The index along `axis` of the active element `element`.
int64_t activeIndex(ArrayRef<int64_t> shape, ArrayRef<int64_t> active, int64_t axis,
                    int64_t element) {
  for (const int64_t later : active)
    if (later > axis)
      element /= shape[later];
  return element % shape[axis];
}

class Ties {
public:
  explicit Ties(rs::CircuitOp circuit) {
    addBlock(*circuit.getBody());
    for (fhe::LinearOp op : rs::opsOf<fhe::LinearOp>(circuit))
      if (spaces.contains(op))
        tieActiveAxes(op);
  }

  AxisClasses classes;
  /// The space of each secret value. That of a contraction goes on to its summed labels.
  llvm::MapVector<Value, Space> spaces;
  /// Some dynamic axis. They are all one class, unless they are pinned apart.
  std::optional<Axis> rows;

private:
  void addBlock(Block &block) {
    for (Operation &op : block) {
      if (auto loop = dyn_cast<rs::RepeatOp>(op))
        addLoop(loop);
      else if (op.getNumResults() == 1 && fhe::isSecret(op.getResult(0)))
        addOp(&op);
    }
  }

  Space addValue(Value value, ArrayRef<int64_t> shape, rs::LayoutAttr pinned = {}) {
    const Space space = spaces[value] = classes.addSpace(shape);
    if (pinned)
      for (auto [axis, placement] : llvm::zip(space, pinned.getAxes()))
        classes.pin(axis, BitField::covering(placement.mask()));
    for (auto [axis, extent] : llvm::zip(space, shape))
      if (ShapedType::isDynamic(extent))
        classes.tie(axis, *(rows = rows.value_or(axis)));
    return space;
  }

  void addInput(fhe::InputOp input) {
    const ArrayRef<int64_t> shape = fhe::shapeOf(input);
    const Space space = addValue(input, shape, input.getPinnedAttr());
    int64_t size = 1;
    for (const int64_t extent : shape)
      size *= ShapedType::isDynamic(extent) ? 1 << 16 : extent;
    if (space.empty())
      return;
    classes.traits(space.front()).firstOf = classes.traits(space.back()).lastOf = size;
    for (const Axis axis : llvm::drop_begin(space))
      classes.traits(axis).inner = true;
  }

  void addOp(Operation *op) {
    const Value result = op->getResult(0);
    const auto markStacked = [&](size_t count) {
      for (const Axis axis : ArrayRef(spaces[result]).take_front(count))
        classes.traits(axis).stacked = true;
    };
    if (auto input = dyn_cast<fhe::InputOp>(op)) {
      addInput(input);
    } else if (auto contract = dyn_cast<fhe::ContractOp>(op)) {
      addContraction(contract);
      markStacked(contract.getStacked());
    } else if (auto linear = dyn_cast<fhe::LinearOp>(op)) {
      addLinear(linear);
      markStacked(linear.getStacked());
    } else {
      spaces.insert({result, ownAxes(op->getOperand(0))});
    }
  }

  void addLoop(rs::RepeatOp loop) {
    const auto tieToStates = [&](Operation *op) {
      for (auto [operand, state] : llvm::zip(op->getOpOperands(), loop.getStates()))
        tieOperand(operand, llvm::to_vector_of<std::optional<Axis>>(spaces[state]));
    };
    for (auto [state, result] : llvm::zip(loop.getStates(), loop.getResults())) {
      const Space space = addValue(state, fhe::shapeOf(state));
      spaces[result] = space;
    }
    tieToStates(loop);
    addBlock(*loop.getBody());
    tieToStates(loop.getBody()->getTerminator());
  }

  Space ownAxes(Value value) {
    return Space(ArrayRef(spaces[value]).take_front(fhe::shapeOf(value).size()));
  }

  void addContraction(fhe::ContractOp op) {
    Shape extents = fhe::shapeOf(op);
    const size_t rank = extents.size();
    for (auto [label, extent] : llvm::zip(op.getLhsLabels(), fhe::shapeOf(op.getLhs()))) {
      extents.resize(std::max<size_t>(extents.size(), label + 1));
      extents[label] = extent;
    }
    const Space labels = addValue(op, extents);
    for (const Axis summed : llvm::drop_begin(labels, rank))
      classes.traits(summed).mixed = true;

    for (auto [operand, axes] :
         llvm::zip(op->getOpOperands(), std::array{op.getLhsLabels(), op.getRhsLabels()}))
      if (fhe::isSecret(operand.get()))
        tieOperand(operand, llvm::map_to_vector(
                                axes, [&](int64_t label) { return std::optional(labels[label]); }));
  }

  void addLinear(fhe::LinearOp op) {
    const fhe::LinearView view(op);
    const Space result = addValue(op, fhe::shapeOf(op));
    for (auto [operand, side] : llvm::zip(op->getOpOperands(), view.operands)) {
      Wishes wishes(fhe::shapeOf(operand.get()).size());
      for (auto [axis, carried] : llvm::zip(result, side.carried))
        if (carried >= 0)
          wishes[carried] = axis;
      tieOperand(operand, wishes);

      Space axes = ownAxes(operand.get());
      for (const int64_t active : side.active)
        classes.traits(axes[active]).mixed = true;
      // Repeating a value along the rows is free as long as it leaves their bits alone.
      if (view.repeated >= 0) {
        axes.push_back(result[view.repeated]);
        classes.separate(axes);
      }
    }
  }

  void tieOperand(OpOperand &operand, const Wishes &wishes) {
    const Space axes = ownAxes(operand.get());
    SmallVector<int64_t> carried;
    bool stuck = false;
    for (auto [index, axis, wish] : llvm::enumerate(axes, wishes)) {
      const bool tied = wish && classes.tie(axis, *wish);
      stuck |= wish && !tied;
      carried.push_back(tied ? static_cast<int64_t>(index) : -1);
    }
    if (!stuck)
      return;

    fhe::LinearOp moved = buildIdentity(operand, carried);
    addLinear(moved);
    operand.set(moved);
    for (auto [axis, wish] : llvm::zip(spaces[moved], wishes))
      if (wish)
        classes.tie(axis, *wish);
  }

  static fhe::LinearOp buildIdentity(OpOperand &operand, ArrayRef<int64_t> carried) {
    const Value input = operand.get();
    const int64_t size = fhe::LinearView(fhe::shapeOf(input), input, carried).result.size;
    OpBuilder builder(operand.getOwner());
    const auto indices = llvm::to_vector(llvm::seq(size));
    const std::vector<int64_t> ones(size, 1);
    return fhe::LinearOp::create(builder, operand.getOwner()->getLoc(), input.getType(), input,
                                 carried, indices, indices, builder.getDenseI64ArrayAttr(ones), {},
                                 {},
                                 /*stacked=*/0, fhe::boundOf(input));
  }

  /// A result axis follows an operand axis the more closely, the fewer the differences between
  /// their indices. Those are counted on a sample of the terms.
  void tieActiveAxes(fhe::LinearOp op) {
    constexpr size_t sampleSize = 4096;
    const fhe::LinearView view(op);
    const ArrayRef<int64_t> shape = fhe::shapeOf(op);
    std::map<std::tuple<size_t, int64_t, int64_t>, std::set<int64_t>> differences;
    for (size_t k = 0; k < op.getRows().size(); k += op.getRows().size() / sampleSize | 1) {
      const size_t operand = view.operandOf(op.getColumns()[k]);
      const fhe::LinearView::Side &side = view.operands[operand];
      for (const int64_t to : view.result.active)
        for (const int64_t from : side.active)
          differences[{operand, from, to}].insert(
              activeIndex(fhe::shapeOf(op.getInputs()[operand]), side.active, from,
                          op.getColumns()[k] - side.offset) -
              activeIndex(shape, view.result.active, to, op.getRows()[k]));
    }

    std::vector<std::tuple<double, Axis, Axis>> pairs;
    for (const auto &[key, seen] : differences) {
      const auto [operand, from, to] = key;
      const Value input = op.getInputs()[operand];
      const int64_t possible = fhe::shapeOf(input)[from] + shape[to] - 1;
      pairs.emplace_back(static_cast<double>(seen.size()) / static_cast<double>(possible),
                         spaces[input][from], spaces[op][to]);
    }
    llvm::sort(pairs);
    for (const auto &[share, from, to] : pairs)
      if (classes.traits(from).stacked == classes.traits(to).stacked)
        classes.tie(from, to);
  }
};

/// - rows: only classes that are never mixed, so that nothing rotates.
/// - packed: those, and the rest above them, where sums need no mask.
/// - transposed: only the first axes of inputs, but not one that is summed against a later axis.
/// - direct: the last axes of inputs, and the rest above them.
std::pair<int64_t, int64_t> priority(AxisOrder order, const AxisClasses::Traits &traits) {
  if (traits.stacked || (order == AxisOrder::Rows && traits.mixed) ||
      (order == AxisOrder::Transposed && (traits.firstOf == 0 || (traits.inner && traits.mixed))))
    return {-1, 0};
  if (order == AxisOrder::Transposed)
    return {traits.firstOf, traits.extent};
  if (order == AxisOrder::Direct)
    return {traits.lastOf, traits.extent};
  return {traits.mixed ? 0 : 1, traits.extent};
}

struct AssignLayouts : impl::AssignLayoutsBase<AssignLayouts> {
  using Base::Base;

  void runOnOperation() override {
    rs::CircuitOp circuit = getOperation();
    if (!circuit.getRing()) {
      circuit.emitOpError("needs a ring");
      return signalPassFailure();
    }
    Ties ties(circuit);
    if (!ties.classes.allocate(circuit.getRingAttr().getSlotBits(),
                               [&](const auto &traits) { return priority(order, traits); })) {
      emitError(circuit.getLoc(),
                "this circuit joins axes to which the manifest gives the same slots");
      return signalPassFailure();
    }

    const size_t rowBits = ties.rows ? ties.classes.layoutOf({*ties.rows})[0].bits.size() : 0;
    circuit.setPackingAttr(rs::PackingAttr::get(&getContext(), order, int64_t{1} << rowBits));
    // The steps of a polynomial have no space: they stack whole ciphertexts.
    for (Value value : rs::valuesOf(circuit)) {
      if (!fhe::isSecret(value))
        continue;
      auto type = cast<RankedTensorType>(value.getType());
      Layout layout = ties.classes.layoutOf(ties.spaces.lookup(value));
      layout.resize(type.getRank());
      value.setType(type.cloneWithEncoding(rs::LayoutAttr::get(&getContext(), layout)));
    }
  }
};

} // namespace
} // namespace ringsmith::layout
