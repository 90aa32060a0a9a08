// Places rescales.
//
// A product, or a sum with weights that spend a level, is raised, and must be rescaled before it is
// a factor or a result. Going forward, a raised value stays so through its one user, if that makes
// no more ciphertexts and has no deeper operand: so a sum of products is rescaled once. Going
// backward, each value then takes the lowest level that its users allow, inputs too.
//
// An operand above its user's level is raised into it by a weight, at no cost. Where the user needs
// that level's own scale, the operand is raised into the level above and rescaled.

#include "passes/rlwe/Passes.h"
#include "passes/schemes/NoiseAnalysis.h"

using namespace mlir;

namespace ringsmith::rlwe {

#define GEN_PASS_DEF_PLACERESCALES
#include "passes/rlwe/Passes.h.inc"

namespace {

class Placer {
public:
  explicit Placer(ModuleOp module)
      : circuit(circuitOf(module)), scheme(makeScheme(module)), values(ciphertextsOf(circuit)),
        enterAtTop(Options(module).logQ.has_value()) {}

  LogicalResult run() {
    for (const Value value : values)
      decideRaised(value);
    for (const Value value : llvm::reverse(values))
      decideLevel(value);
    if (failed(placeInputs()))
      return failure();

    for (Value value : values)
      value.setType(at(value, states[value].level, states[value].raised));
    for (Operation &op : llvm::make_early_inc_range(circuit.front()))
      if (givesCiphertext(&op) || isa<func::ReturnOp>(op))
        for (OpOperand &operand : op.getOpOperands())
          if (isCiphertext(operand.get()))
            operand.set(deliver(operand.get(), &op));
    updateSignature(circuit);
    return success();
  }

private:
  struct State {
    /// The levels spent once the value is rescaled.
    unsigned depth = 0;
    unsigned level = 0;
    bool raised = false;
    /// Its user takes it raised.
    bool kept = false;
  };

  static CiphertextType at(Value value, unsigned level, bool raised) {
    return CiphertextType::get(value.getContext(), batchOf(value), typeOf(value).getDegree(), level,
                               raised);
  }

  bool spendsLevel(Operation *op) const {
    auto sum = dyn_cast<CombineOp>(op);
    return isa<DotOp>(op) || (sum && llvm::any_of(readWeights(sum.getWeights()), [&](auto weight) {
                                return scheme->spendsLevel(weight);
                              }));
  }

  void decideRaised(Value value) {
    Operation *op = value.getDefiningOp();
    State state;
    if (!op) {
      states[value] = state;
      return;
    }
    int64_t operandBatch = 0;
    for (const Value operand : ciphertextOperands(op)) {
      state.depth = std::max(state.depth, states[operand].depth);
      operandBatch += batchOf(operand);
    }
    const auto canKeep = [&](Value operand) {
      return states[operand].raised && operand.hasOneUse();
    };
    if (spendsLevel(op)) {
      state.raised = true;
      ++state.depth;
    } else if (batchOf(value) <= operandBatch &&
               llvm::all_of(ciphertextOperands(op), [&](Value operand) {
                 return states[operand].depth < state.depth || canKeep(operand);
               })) {
      state.raised = true;
      for (const Value operand : ciphertextOperands(op))
        states[operand].kept = canKeep(operand);
    }
    states[value] = state;
  }

  unsigned levelOf(Operation *user) {
    return isa<func::ReturnOp>(user) ? 0 : states[user->getResult(0)].level;
  }

  void decideLevel(Value value) {
    unsigned level = 0;
    for (Operation *user : value.getUsers())
      level = std::max(level, levelOf(user));
    State &state = states[value];
    state.level = level + (state.raised && !state.kept ? 1 : 0);
    top = std::max(top, state.level);
  }

  LogicalResult placeInputs() {
    for (const BlockArgument input : circuit.getArguments()) {
      if (!isCiphertext(input))
        continue;
      unsigned &level = states[input].level;
      auto pinned = circuit.getArgAttrOfType<IntegerAttr>(input.getArgNumber(), levelAttrName);
      if (pinned && pinned.getInt() < level)
        return emitError(input.getLoc()) << "the circuit needs " << level << " levels of this "
                                         << "input, but the manifest gives it " << pinned.getInt();
      level = pinned ? pinned.getInt() : enterAtTop ? top : level;
    }
    return success();
  }

  /// The value as `user` needs it.
  Value deliver(Value value, Operation *user) {
    if (states[value].kept)
      return value;
    const unsigned level = levelOf(user);
    const bool raises = !isa<func::ReturnOp>(user) && !isProduct(user) &&
                        states[user->getResult(0)].raised && !scheme->isScaleInvariant();
    const Value rescaled =
        states[value].raised ? lowerTo(value, states[value].level - 1, user) : value;
    return raises || typeOf(rescaled).getLevel() == level ? rescaled
                                                          : lowerTo(rescaled, level, user);
  }

  Value lowerTo(Value value, unsigned level, Operation *user) {
    Value &lowered = loweredValues[{value, level}];
    if (lowered)
      return lowered;
    const bool raised = typeOf(value).getRaised();
    ImplicitLocOpBuilder builder(raised ? value.getLoc() : user->getLoc(), user);
    if (!raised && !scheme->isScaleInvariant()) {
      const auto indices = llvm::to_vector(llvm::seq(static_cast<int32_t>(batchOf(value))));
      value =
          CombineOp::create(builder, at(value, level + 1, true), value, indices, indices,
                            builder.getDenseI64ArrayAttr(std::vector<int64_t>(indices.size(), 1)));
    }
    return lowered = RescaleOp::create(builder, at(value, level, false), value);
  }

  func::FuncOp circuit;
  std::unique_ptr<Scheme> scheme;
  std::vector<Value> values;
  bool enterAtTop;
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
