// Assigns layouts.
//
// 1. Axes that must lie alike are tied: those that a linear op carries, and those with one label in
//    a contraction. Where a tie would put a class twice in one array, as in x + x.T, the operand
//    goes through an identity map that frees its axes.
// 2. The active axes of a linear op may lie anywhere, but take the fewest rotations if each result
//    axis lies like the operand axis that it follows most closely. These are tied where possible.
// 3. The classes take slot bits, in the order of the packing.

#include "dialects/fhe/Views.h"
#include "passes/layout/AxisClasses.h"
#include "passes/layout/Packing.h"
#include "passes/layout/Passes.h"
#include "passes/schemes/Setting.h"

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
  explicit Ties(func::FuncOp circuit) {
    for (const BlockArgument argument : circuit.getArguments())
      if (fhe::isSecret(argument))
        addInput(argument);
    for (Operation &op : circuit.front())
      if (op.getNumResults() == 1 && fhe::isSecret(op.getResult(0)))
        addOp(&op);
    for (auto op : circuit.getOps<fhe::LinearOp>())
      if (fhe::isSecret(op))
        tieActiveAxes(op);
  }

  AxisClasses classes;
  /// The space of each secret value. That of a contraction goes on to its summed labels.
  llvm::MapVector<Value, Space> spaces;
  /// Some dynamic axis. They are all one class.
  std::optional<Axis> rows;

private:
  Space addValue(Value value, ArrayRef<int64_t> shape) {
    const Space space = spaces[value] = classes.addSpace(shape);
    for (auto [axis, extent] : llvm::zip(space, shape))
      if (ShapedType::isDynamic(extent))
        classes.tie(axis, *(rows = rows.value_or(axis)));
    return space;
  }

  void addInput(Value input) {
    const ArrayRef<int64_t> shape = fhe::shapeOf(input);
    const Space space = addValue(input, shape);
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
    if (auto contract = dyn_cast<fhe::ContractOp>(op))
      addContraction(contract);
    else if (auto linear = dyn_cast<fhe::LinearOp>(op))
      addLinear(linear);
    else
      spaces.insert({result, ownAxes(op->getOperand(0))});

    if (auto stacked = op->getAttrOfType<DenseI64ArrayAttr>("fhe.stacked"))
      for (const int64_t axis : stacked.asArrayRef())
        classes.traits(spaces[result][axis]).stacked = true;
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
                                 {});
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
std::pair<int64_t, int64_t> priority(StringRef packing, const AxisClasses::Traits &traits) {
  if (traits.stacked || (packing == "rows" && traits.mixed) ||
      (packing == "transposed" && (traits.firstOf == 0 || (traits.inner && traits.mixed))))
    return {-1, 0};
  if (packing == "transposed")
    return {traits.firstOf, traits.extent};
  if (packing == "direct")
    return {traits.lastOf, traits.extent};
  return {traits.mixed ? 0 : 1, traits.extent};
}

struct AssignLayouts : impl::AssignLayoutsBase<AssignLayouts> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp circuit = circuitOf(getOperation());
    Ties ties(circuit);
    ties.classes.allocate(Setting(getOperation()).plain.slotBits,
                          [&](const auto &traits) { return priority(packing, traits); });

    Builder builder(&getContext());
    getOperation()->setAttr(rlwe::packingAttrName, builder.getStringAttr(packing));
    if (ties.rows)
      getOperation()->setAttr(
          rlwe::chunkRowsAttrName,
          builder.getI64IntegerAttr(int64_t{1} << ties.classes.layoutOf({*ties.rows})[0].bits));
    for (const auto &[value, space] : ties.spaces) {
      const Attribute layout = getLayoutAttr(&getContext(), ties.classes.layoutOf(space));
      if (auto argument = dyn_cast<BlockArgument>(value))
        circuit.setArgAttr(argument.getArgNumber(), layoutAttrName, layout);
      else
        value.getDefiningOp()->setAttr(layoutAttrName, layout);
    }
  }
};

} // namespace
} // namespace ringsmith::layout
