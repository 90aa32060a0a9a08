// Places rescales.
//
// A product, or a sum with weights that spend a level, is raised, and must be rescaled before it is
// a factor or a result. Going forward, a raised value stays so through its one user, if that makes
// no more ciphertexts and has no deeper operand: so a sum of products is rescaled once. A product
// is not passed on to a rotation that sums nothing: its relinearization rescales it for free, and
// the rotation then takes a smaller key. Going backward, each value then takes the lowest level
// that its users allow, inputs too.
//
// An operand above its user's level is raised into it by a weight, at no cost. Where the user needs
// that level's own scale, the operand is raised into the level above and rescaled.
//
// A polynomial's steps are placed as if they stood in its place. All of a loop lies at one level.

#include "passes/analysis/Depth.h"
#include "passes/rlwe/Passes.h"
#include "passes/schemes/Scheme.h"

using namespace mlir;

namespace ringsmith::rlwe {

#define GEN_PASS_DEF_PLACERESCALES
#include "passes/rlwe/Passes.h.inc"

namespace {

/// The value that stands for `use` inside or outside a region: the argument that an operand of a
/// loop or a polynomial becomes, or the result that a yielded value becomes. Otherwise null.
Value continuationOf(OpOperand &use) {
  Operation *user = use.getOwner();
  if (isa<rs::YieldOp>(user))
    return user->getParentOp()->getResult(use.getOperandNumber());
  return user->getNumRegions() > 0 ? user->getRegion(0).getArgument(use.getOperandNumber())
                                   : Value();
}

class Placer {
public:
  explicit Placer(rs::CircuitOp circuit)
      : circuit(circuit), scheme(makeScheme(circuit)), values(ciphertextsOf(circuit)),
        depths(circuit) {}

  LogicalResult run() {
    for (const Value value : values) {
      Operation *op = value.getDefiningOp();
      if (op && depthOf(op) > 0 && op->getParentOfType<rs::RepeatOp>())
        return emitError(op->getLoc(),
                         "in this layout each round of this loop would spend a level");
      decideRaised(value);
    }
    for (const Value value : llvm::reverse(values))
      decideLevel(value);
    if (failed(placeInputs()))
      return failure();

    for (Value value : values)
      value.setType(typeOf(value).at(states[value].level, states[value].raised));
    std::vector<OpOperand *> uses;
    circuit.walk<WalkOrder::PreOrder>([&](Operation *op) {
      for (OpOperand &use : op->getOpOperands())
        if (isCiphertext(use.get()))
          uses.push_back(&use);
    });
    for (OpOperand *use : uses)
      use->set(deliver(*use));
    return success();
  }

private:
  struct State {
    unsigned level = 0;
    bool raised = false;
    /// Its one user takes it as it is, and is rescaled in its stead.
    bool passedOn = false;
    /// It is a product, or takes one that is passed on.
    bool squared = false;
  };

  void decideRaised(Value value) {
    states[value] = {};
    Operation *op = value.getDefiningOp();
    if (!op || isa<InputOp, rs::RepeatOp>(op) || op->getParentOfType<rs::RepeatOp>())
      return;
    if (depthOf(op) > 0) {
      states[value] = {.raised = true, .squared = isProduct(op)};
      return;
    }
    if (auto rotate = dyn_cast<RotateOp>(op); rotate &&
                                              std::ssize(rotate.getRows()) == batchOf(value) &&
                                              states[rotate.getInput()].squared)
      return;
    const auto operands = llvm::to_vector(llvm::make_filter_range(
        isa<PolynomialOp>(op) ? rs::yieldedBy(op) : op->getOperands(), isCiphertext));
    const auto canPassOn = [&](Value operand) {
      return states[operand].raised && operand.hasOneUse();
    };
    int64_t operandBatch = 0;
    for (const Value operand : operands)
      operandBatch += batchOf(isa<PolynomialOp>(op) ? value : operand);
    if (batchOf(value) > operandBatch || !llvm::all_of(operands, [&](Value operand) {
          return depths[operand] < depths[value] || canPassOn(operand);
        }))
      return;
    states[value].raised = true;
    for (const Value operand : operands) {
      states[operand].passedOn = canPassOn(operand);
      states[value].squared |= canPassOn(operand) && states[operand].squared && !isa<RotateOp>(op);
    }
  }

  unsigned levelOf(OpOperand &use) {
    if (const Value next = continuationOf(use))
      return states[next].level;
    return isa<OutputOp>(use.getOwner()) ? 0 : states[use.getOwner()->getResult(0)].level;
  }

  unsigned levelOfUses(Value value) {
    unsigned level = 0;
    for (OpOperand &use : value.getUses())
      level = std::max(level, levelOf(use));
    return level;
  }

  void decideLevel(Value value) {
    unsigned level = 0;
    if (auto loop = value.getParentRegion()->getParentOfType<rs::RepeatOp>()) {
      level = states[loop.getResult(0)].level;
    } else if (auto own = value.getDefiningOp<rs::RepeatOp>()) {
      for (const Value result : own.getResults())
        level = std::max(level, levelOfUses(result));
    } else {
      level = levelOfUses(value) + (states[value].raised && !states[value].passedOn ? 1 : 0);
    }
    top = std::max(top, states[value].level = level);
  }

  LogicalResult placeInputs() {
    for (InputOp input : circuit.getOps<InputOp>()) {
      unsigned &level = states[input].level;
      const std::optional<uint64_t> pinned = input.getPinnedLevel();
      if (pinned && *pinned < level)
        return emitError(input.getLoc()) << "the circuit needs " << level << " levels of this "
                                         << "input, but the manifest gives it " << *pinned;
      level = pinned.value_or(circuit.getOptions().getLogQ() ? top : level);
    }
    return success();
  }

  /// The value as its user needs it.
  Value deliver(OpOperand &use) {
    Value value = use.get();
    if (states[value].passedOn)
      return value;
    // What a loop takes from outside is made ready outside.
    Operation *user = use.getOwner();
    Operation *place = value.getParentBlock()->findAncestorOpInBlock(*user);
    if (states[value].raised)
      value = lowerTo(value, states[value].level - 1, place);
    const bool raises = weighs(user) && (scheme->isScaleInvariant()
                                             ? isa_and_present<InputOp>(value.getDefiningOp()) &&
                                                   scheme->dropsPrimesFreely()
                                             : states[user->getResult(0)].raised);
    return raises || typeOf(value).getLevel() == levelOf(use) ? value
                                                              : lowerTo(value, levelOf(use), place);
  }

  Value lowerTo(Value value, unsigned level, Operation *user) {
    Value &lowered = loweredValues[{value, level}];
    if (lowered)
      return lowered;
    const CiphertextType type = typeOf(value);
    ImplicitLocOpBuilder builder(type.getRaised() ? value.getLoc() : user->getLoc(), user);
    if (!type.getRaised() && !scheme->isScaleInvariant()) {
      const auto indices = llvm::to_vector(llvm::seq(static_cast<int32_t>(batchOf(value))));
      value = CombineOp::create(
          builder, type.at(level + 1, true), value, indices, indices,
          builder.getDenseI64ArrayAttr(std::vector<int64_t>(indices.size(), 1)), nullptr);
    }
    return lowered = RescaleOp::create(builder, type.at(level, false), value, nullptr);
  }

  rs::CircuitOp circuit;
  std::unique_ptr<Scheme> scheme;
  std::vector<Value> values;
  Depths depths;
  unsigned top = 0;
  DenseMap<Value, State> states;
  DenseMap<std::pair<Value, unsigned>, Value> loweredValues;
};

struct PlaceRescales : impl::PlaceRescalesBase<PlaceRescales> {
  void runOnOperation() override {
    if (failed(Placer(getOperation()).run()))
      signalPassFailure();
  }
};

} // namespace
} // namespace ringsmith::rlwe
