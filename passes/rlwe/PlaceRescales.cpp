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
// For x^3 + 0.5 x, with x at level 2:
//
//   a = x * x     raised at level 2, and rescaled
//   b = a * x     raised at level 1. For it, x is raised by a weight of 1, and rescaled
//   c = 0.5 x     raised at level 1, straight from level 2
//   b + c         takes both as they are, and is rescaled to level 0
//
// A polynomial's steps are placed as if they stood in its place. All of a loop lies at one level,
// unless it bootstraps. Then a state needs what its next value does, and all bootstraps give the
// level that the neediest one must, so the way backward is taken until nothing changes. Carried
// state enters and leaves at the level of its loop.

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

/// The outermost loop that holds `value` or gives it, of those that lie at one level; or null.
rs::RepeatOp flatLoopOf(Value value) {
  rs::RepeatOp found;
  for (Operation *op = rs::ownerOf(value); op; op = op->getParentOp())
    if (auto loop = dyn_cast<rs::RepeatOp>(op); loop && !loop.getLevels())
      found = loop;
  return found;
}

/// The level to which an earlier manifest has pinned a carried state, or 0.
unsigned pinnedLevelOf(rs::RepeatOp loop, unsigned number) {
  auto input = loop.getFirsts()[number].getDefiningOp<InputOp>();
  return input && loop.isCarried() ? input.getPinnedLevel().value_or(0) : 0;
}

bool isCarried(InputOp input) {
  return llvm::any_of(input->getUsers(), [](Operation *user) {
    return isa<rs::RepeatOp>(user) && cast<rs::RepeatOp>(user).isCarried();
  });
}

LogicalResult refuseSpending(Operation *op, rs::RepeatOp loop) {
  if (!loop.isCarried())
    return emitError(op->getLoc(), "in this layout each round of this loop would spend a level");
  InFlightDiagnostic error = emitError(op->getLoc())
                             << "this spends a level of the carried state in each round, and only "
                                "a bootstrap could give it back";
  error.attachNote() << "only reals are bootstrapped, and not under bootstrap=False; other state "
                        "may be added to, and multiplied by whole constants";
  return error;
}

class Placer {
public:
  explicit Placer(rs::CircuitOp circuit)
      : circuit(circuit), scheme(makeScheme(circuit)), values(ciphertextsOf(circuit)),
        depths(circuit, Depths::Since::Refresh) {}

  LogicalResult run() {
    for (const Value value : values) {
      Operation *op = value.getDefiningOp();
      if (op && depthOf(op) > 0 && flatLoopOf(value))
        return refuseSpending(op, flatLoopOf(value));
      decideRaised(value);
    }
    if (failed(decideLevels()) || failed(placeInputs()))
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
    if (!op || isa<InputOp, rs::RepeatOp, BootstrapOp, ModRaiseOp, SwitchSecretOp, PoolOp>(op) ||
        flatLoopOf(value))
      return;
    if (depthOf(op) > 0) {
      states[value] = {.raised = true, .squared = isProduct(op)};
      return;
    }
    if (auto rotate = dyn_cast<RotateOp>(op); rotate &&
                                              std::ssize(rotate.getRows()) == batchOf(value) &&
                                              states[rotate.getInput()].squared)
      return;
    passOnOperands(op);
  }

  /// Leaves the result of `op` raised, if each operand is raised already or can be at no cost.
  void passOnOperands(Operation *op) {
    const Value value = op->getResult(0);
    const auto operands = llvm::to_vector(llvm::make_filter_range(
        isa<PolynomialOp>(op) ? rs::yieldedBy(op) : op->getOperands(), isCiphertext));
    const auto canPassOn = [&](Value operand) {
      return states[operand].raised && operand.hasOneUse() &&
             (isa<PolynomialOp>(op) || operand.getParentBlock() == op->getBlock());
    };
    // The caller gives an argument no level to spare.
    const auto canBeRaised = [&](Value operand) {
      return depths[operand] < depths[value] && !isa<rs::ProcedureOp>(rs::ownerOf(operand));
    };
    int64_t operandBatch = 0;
    for (const Value operand : operands)
      operandBatch += batchOf(isa<PolynomialOp>(op) ? value : operand);
    if (batchOf(value) > operandBatch || !llvm::all_of(operands, [&](Value operand) {
          return canBeRaised(operand) || canPassOn(operand);
        }))
      return;
    states[value].raised = true;
    for (const Value operand : operands) {
      states[operand].passedOn = canPassOn(operand);
      states[value].squared |= canPassOn(operand) && states[operand].squared && !isa<RotateOp>(op);
    }
  }

  /// The level at which a user takes its operand.
  unsigned levelOf(OpOperand &use) {
    Operation *user = use.getOwner();
    if (auto bootstrap = dyn_cast<BootstrapOp>(user))
      return states[bootstrap.getPass(0).getBody()->getArgument(0)].level;
    if (isa<rs::YieldOp>(user) && isa<rs::ProcedureOp>(user->getParentOp()))
      return restored;
    if (const Value next = continuationOf(use))
      return states[next].level;
    return isa<OutputOp, ModRaiseOp>(user) ? 0 : states[user->getResult(0)].level;
  }

  unsigned levelOfUses(Value value) {
    unsigned level = 0;
    for (OpOperand &use : value.getUses())
      level = std::max(level, levelOf(use));
    return level;
  }

  /// The least that `value` can have, by what is known of the others.
  unsigned leastLevel(Value value) {
    unsigned level = 0;
    if (rs::RepeatOp flat = flatLoopOf(value)) {
      for (const OpResult result : flat.getResults())
        level =
            std::max({level, levelOfUses(result), pinnedLevelOf(flat, result.getResultNumber())});
      return level;
    }
    if (auto [loop, number] = rs::stateOf(value); loop)
      return std::max({levelOfUses(loop.getStates()[number]), levelOfUses(loop.getResult(number)),
                       pinnedLevelOf(loop, number)});
    level = levelOfUses(value) + (states[value].raised && !states[value].passedOn ? 1 : 0);
    if (auto bootstrap = value.getDefiningOp<BootstrapOp>())
      return std::max({level, restored, bootstrap.getLevel()});
    return value.getDefiningOp<ModRaiseOp>() ? std::max(level, raisedTo) : level;
  }

  LogicalResult decideLevels() {
    for (BootstrapOp op : rs::opsOf<BootstrapOp>(circuit))
      if (op.getPasses().empty())
        return op.emitOpError("needs its steps");
    // A change passes through each state once at most, and then through the procedures.
    size_t sweeps = 4;
    circuit.walk([&](rs::RepeatOp loop) { sweeps += loop.getNumResults() + 1; });
    for (bool changed = true; changed;) {
      if (sweeps-- == 0)
        return emitError(circuit.getLoc(), "a loop spends levels that no bootstrap restores");
      changed = false;
      for (const Value value : llvm::reverse(values)) {
        const unsigned level = leastLevel(value);
        changed |= std::exchange(states[value].level, level) != level;
        top = std::max(top, level);
        if (value.getDefiningOp<BootstrapOp>())
          restored = level;
        if (value.getDefiningOp<ModRaiseOp>())
          raisedTo = level;
      }
    }
    // What ModRaise gives has a scale of its own, and so a level, until it is weighed.
    for (ModRaiseOp op : rs::opsOf<ModRaiseOp>(circuit))
      for (Value value = op; !states[value].raised; value = value.user_begin()->getResult(0))
        states[value].level = raisedTo + 1;
    return success();
  }

  LogicalResult placeInputs() {
    for (InputOp input : circuit.getOps<InputOp>()) {
      unsigned &level = states[input].level;
      const std::optional<uint64_t> pinned = input.getPinnedLevel();
      if (pinned && *pinned < level)
        return emitError(input.getLoc()) << "the circuit needs " << level << " levels of this "
                                         << "input, but the manifest gives it " << *pinned;
      // A pinned log Q is that of the inputs.
      const bool fills = circuit.getOptions().getLogQ() && restored == 0 && !isCarried(input);
      level = pinned.value_or(fills ? top : level);
    }
    return success();
  }

  /// The value as its user needs it.
  Value deliver(OpOperand &use) {
    Value value = use.get();
    if (auto output = dyn_cast<OutputOp>(use.getOwner());
        states[value].passedOn || (output && output.getRounds()))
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

  /// `value` at the scale of a lower `level`, built before `user` unless it has been already.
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
  /// The highest of all levels, that of each bootstrap's result, and that of the first stage after
  /// ModRaise.
  unsigned top = 0, restored = 0, raisedTo = 0;
  DenseMap<Value, State> states;
  DenseMap<std::pair<Value, unsigned>, Value> loweredValues;
};

struct PlaceRescales : impl::PlaceRescalesBase<PlaceRescales> {
  void runOnOperation() override {
    if (failed(getOperation().requireRing()) || failed(Placer(getOperation()).run()))
      signalPassFailure();
  }
};

} // namespace
} // namespace ringsmith::rlwe
