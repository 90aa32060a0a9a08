// 1. Axes that must lie alike are tied: those that a linear op carries, and those with one label in
//    a contraction. Where a tie would put a class twice in one array, as in x + x.T, the operand
//    goes through an identity map that frees its axes. A loop's state is tied to its first and its
//    next value in the same way.
// 2. The active axes of a linear op may lie anywhere, but take the fewest rotations if each result
//    axis lies like the operand axis that it follows most closely. These are tied where possible.

#include "passes/layout/Ties.h"

#include "passes/layout/Terms.h"

using namespace mlir;

namespace ringsmith::layout {

/// The index along `axis` of the active element `element`.
static int64_t activeIndex(ArrayRef<int64_t> shape, ArrayRef<int64_t> active, int64_t axis,
                           int64_t element) {
  for (const int64_t later : active)
    if (later > axis)
      element /= shape[later];
  return element % shape[axis];
}

fhe::LinearOp buildIdentity(OpBuilder &builder, Location location, Value input,
                            ArrayRef<int64_t> carried) {
  const int64_t size = fhe::LinearView(fhe::shapeOf(input), input, carried).result.size;
  const auto indices = llvm::to_vector(llvm::seq(size));
  return fhe::LinearOp::create(builder, location, input.getType(), input, carried, indices, indices,
                               builder.getDenseI64ArrayAttr(std::vector<int64_t>(size, 1)), {}, {},
                               /*stacked=*/0, fhe::boundOf(input));
}

Ties::Ties(rs::CircuitOp circuit, bool pins) : pins(pins) {
  addBlock(*circuit.getBody());
  circuit.walk([&](Operation *op) {
    if (Terms::serves(op) && spaces.contains(op->getResult(0)))
      tieActiveAxes(op);
  });
}

void Ties::addBlock(Block &block) {
  for (Operation &op : block) {
    if (auto loop = dyn_cast<rs::RepeatOp>(op))
      addLoop(loop);
    else if (op.getNumResults() == 1 && fhe::isSecret(op.getResult(0)))
      addOp(&op);
  }
}

Ties::Space Ties::addValue(Value value, ArrayRef<int64_t> shape, rs::LayoutAttr pinned) {
  const Space space = spaces[value] = classes.addSpace(shape);
  if (pinned)
    for (auto [axis, placement] : llvm::zip(space, pinned.getAxes()))
      classes.pin(axis, placement);
  for (auto [axis, extent] : llvm::zip(space, shape))
    if (ShapedType::isDynamic(extent))
      classes.tie(axis, *(rows = rows.value_or(axis)));
  return space;
}

void Ties::addInput(fhe::InputOp input) {
  const ArrayRef<int64_t> shape = fhe::shapeOf(input);
  const Space space = addValue(input, shape, pins ? input.getPinnedAttr() : nullptr);
  // A free axis counts as filling the largest ring, so that its input ranks among the first.
  constexpr int64_t manyRows = 1 << 16;
  int64_t size = 1;
  for (const int64_t extent : shape)
    size *= ShapedType::isDynamic(extent) ? manyRows : extent;
  if (space.empty())
    return;
  classes.traits(space.front()).firstOf = classes.traits(space.back()).lastOf = size;
  for (const Axis axis : llvm::drop_begin(space))
    classes.traits(axis).inner = true;
}

void Ties::addOp(Operation *op) {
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
  } else if (Terms::serves(op)) {
    addLinear(op);
  } else if (auto product = dyn_cast<fhe::ProdOp>(op)) {
    addReduction(op, product.getAxes());
  } else if (auto pool = dyn_cast<fhe::PoolOp>(op)) {
    pool.getCollects() ? addCollection(pool) : addReduction(op, pool.getAxis());
  } else {
    spaces.insert({result, ownAxes(op->getOperand(0))});
  }
}

void Ties::addLoop(rs::RepeatOp loop) {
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

Ties::Space Ties::ownAxes(Value value) {
  return Space(ArrayRef(spaces[value]).take_front(fhe::shapeOf(value).size()));
}

void Ties::addContraction(fhe::ContractOp op) {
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

void Ties::addLinear(Operation *op) {
  const fhe::LinearView view = Terms::viewOf(op);
  const Space result = addValue(op->getResult(0), fhe::shapeOf(op->getResult(0)));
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

void Ties::tieOperand(OpOperand &operand, const Wishes &wishes) {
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

  const ArrayRef<int64_t> shape = fhe::shapeOf(operand.get());
  for (auto [axis, extent, own] : llvm::zip(axes, shape, carried))
    for (auto [other, length, its] : llvm::zip(axes, shape, carried))
      classes.traits(axis).transposed |= own < 0 && its < 0 && axis != other && extent == length;

  OpBuilder builder(operand.getOwner());
  fhe::LinearOp moved =
      buildIdentity(builder, operand.getOwner()->getLoc(), operand.get(), carried);
  addLinear(moved);
  operand.set(moved);
  for (auto [axis, wish] : llvm::zip(spaces[moved], wishes))
    if (wish)
      classes.tie(axis, *wish);
}

void Ties::addReduction(Operation *op, ArrayRef<int64_t> axes) {
  Space kept;
  for (auto [index, axis] : llvm::enumerate(ownAxes(op->getOperand(0)))) {
    if (llvm::is_contained(axes, index))
      classes.traits(axis).mixed = true;
    else
      kept.push_back(axis);
  }
  spaces[op->getResult(0)] = kept;
}

// Each chunk's ciphertexts stay as they are.
void Ties::addCollection(fhe::PoolOp op) {
  const Space places = addValue(op, fhe::shapeOf(op));
  classes.traits(places.front()).stacked = true;
  for (auto [place, axis] : llvm::zip(llvm::drop_begin(places), ownAxes(op.getInput())))
    classes.tie(place, axis);
}

/// Strides up to 8 are looked for.
static constexpr int mostStrideBits = 3;

/// For an operand, one of its active axes and one of the result's: the differences between their
/// indices, and those with the result's index doubled, and so on.
using Differences = std::map<std::tuple<size_t, int64_t, int64_t>,
                             std::array<DenseSet<int64_t>, mostStrideBits + 1>>;

/// On a sample of the terms.
static Differences differencesOf(Operation *op) {
  constexpr int64_t sampleSize = 4096;
  Terms terms(op);
  const fhe::LinearView &view = terms.view;
  Differences differences;
  const auto note = [&](int64_t row, int64_t column, fhe::Scalar /*weight*/) {
    const size_t operand = view.operandOf(column);
    const fhe::LinearView::Side &side = view.operands[operand];
    for (const int64_t to : view.result.active)
      for (const int64_t from : side.active) {
        const int64_t source = activeIndex(fhe::shapeOf(op->getOperand(operand)), side.active, from,
                                           column - side.offset);
        const int64_t target =
            activeIndex(fhe::shapeOf(op->getResult(0)), view.result.active, to, row);
        for (auto [strideBits, seen] : llvm::enumerate(differences[{operand, from, to}]))
          seen.insert(source - (target << strideBits));
      }
  };
  terms.forEach(note, terms.size() / sampleSize | 1);
  return differences;
}

// A result axis follows an operand axis the more closely, the fewer the differences between their
// indices. Under a window of 3 and a stride of 2, x - 2y is only ever -1, 0 or 1.
void Ties::tieActiveAxes(Operation *op) {
  // More differences than this come from no window, and which stride has the fewest is chance.
  constexpr size_t widestWindow = 256;
  const Value result = op->getResult(0);
  std::vector<std::tuple<double, Axis, Axis, int>> pairs;
  for (const auto &[key, seen] : differencesOf(op)) {
    const auto [operand, from, to] = key;
    const Value input = op->getOperand(operand);
    const auto *fewest =
        std::ranges::min_element(seen, {}, [](const auto &own) { return own.size(); });
    if (fewest->size() > widestWindow)
      fewest = seen.begin();
    const int64_t possible = fhe::shapeOf(input)[from] + fhe::shapeOf(result)[to] - 1;
    pairs.emplace_back(static_cast<double>(fewest->size()) / static_cast<double>(possible),
                       spaces[input][from], spaces[result][to], fewest - seen.begin());
  }
  llvm::sort(pairs);
  for (const auto &[share, from, to, strideBits] : pairs)
    if (classes.traits(from).stacked == classes.traits(to).stacked)
      classes.tie(from, to, strideBits);
}

} // namespace ringsmith::layout
