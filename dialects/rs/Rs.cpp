#include "dialects/rs/Rs.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ringsmith;
using namespace ringsmith::rs;

#include "dialects/rs/Dialect.cpp.inc"
#include "dialects/rs/Interfaces.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "dialects/rs/Attributes.cpp.inc"

#define GET_OP_CLASSES
#include "dialects/rs/Ops.cpp.inc"

void RsDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "dialects/rs/Attributes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "dialects/rs/Ops.cpp.inc"
      >();
}

// MLIR applies the defaults of Attributes.td only when it parses, so they stand here again.
OptionsAttr CircuitOp::getOptions() {
  constexpr uint32_t security = 128;
  constexpr double bandwidth = 1.25e8;
  constexpr int64_t evaluations = 100;
  return getAsked()
             ? *getAsked()
             : OptionsAttr::get(getContext(), {}, {}, {}, security, false, false, false, {}, {}, {},
                                {}, bandwidth, evaluations, {}, {}, {}, {}, true, true, false, {});
}

uint64_t CircuitOp::getCarriedRounds() {
  for (RepeatOp loop : getOps<RepeatOp>())
    if (loop.isCarried())
      return loop.getCarriedRounds();
  return 1;
}

LogicalResult CircuitOp::requireRing() {
  return getRing() ? success() : emitOpError("needs a ring");
}

LogicalResult CircuitOp::requirePacking() {
  return getPacking() ? success() : emitOpError("needs a packing");
}

LogicalResult CircuitOp::requireChain() {
  return getChain() ? success() : emitOpError("needs a chain");
}

LogicalResult CircuitOp::verify() {
  if ((getChain() || getPacking()) && !getRing())
    return emitOpError("needs a ring before a packing or a chain");
  return success();
}

SmallVector<Region *> RepeatOp::getLoopRegions() { return {&getRegion()}; }

void RepeatOp::setStateType(unsigned number, Type type) {
  getBody()->getArgument(number).setType(type);
  getResult(number).setType(type);
}

LogicalResult RepeatOp::verifyRegions() {
  const auto becomes = [](Type from, Type to) {
    auto array = dyn_cast<RankedTensorType>(from);
    auto state = dyn_cast<RankedTensorType>(to);
    return from == to || (array && state && array.getShape() == state.getShape());
  };
  if (getBody()->empty() || !isa<YieldOp>(getBody()->back()))
    return emitOpError("must end with a yield");
  const TypeRange states = getBody()->getArgumentTypes();
  if (!llvm::equal(states, getResultTypes()) ||
      !llvm::equal(getFirsts().getTypes(), states, becomes) ||
      !llvm::equal(getNexts().getTypes(), states, becomes))
    return emitOpError("must keep the types of its state");
  if (isCarried() && (getCount() != 1 || !isa<CircuitOp>((*this)->getParentOp())))
    return emitOpError("must run once in an evaluation, if it is carried");
  CircuitOp circuit = circuitOf(*this);
  const bool needsBounds = circuit && circuit.getRing() && !circuit.getRingAttr().isExact();
  if (getBounds() ? getBounds()->size() != states.size() : needsBounds)
    return emitOpError("needs a bound for each state");
  if (getLevels() && getLevels()->size() != states.size())
    return emitOpError("needs a level for each state");
  if (getBounds() &&
      !llvm::all_of(*getBounds(), llvm::IsaPred<DenseFPElementsAttr, DenseF64ArrayAttr>))
    return emitOpError("needs arrays of f64 as its bounds");
  return success();
}

LogicalResult ProcedureOp::verifyRegions() {
  if (getBody()->empty() || !isa<YieldOp>(getBody()->back()) || yieldedBy(*this).size() != 1)
    return emitOpError("must end by yielding one value");
  return success();
}

ProcedureOp CallOp::getCallee() { return getProcedure().getDefiningOp<ProcedureOp>(); }

LogicalResult CallOp::verify() {
  ProcedureOp callee = getCallee();
  if (!callee || getArguments().getTypes() != callee.getBody()->getArgumentTypes() ||
      getResult().getType() != yieldedBy(callee).front().getType())
    return emitOpError("needs a procedure of its own types");
  return success();
}

static void collectValues(Region &region, std::vector<Value> &values) {
  if (region.empty())
    return;
  llvm::append_range(values, region.getArguments());
  for (Operation &op : region.front()) {
    for (Region &inner : op.getRegions())
      collectValues(inner, values);
    llvm::append_range(values, op.getResults());
  }
}

std::vector<Value> rs::valuesOf(Operation *root) {
  std::vector<Value> values;
  collectValues(root->getRegion(0), values);
  return values;
}

SmallVector<Value> rs::readsOf(Operation *op) {
  SmallVector<Value> reads(op->getOperands());
  visitUsedValuesDefinedAbove(op->getRegions(),
                              [&](OpOperand *use) { reads.push_back(use->get()); });
  return reads;
}

std::pair<RepeatOp, unsigned> rs::stateOf(Value value) {
  auto state = dyn_cast<BlockArgument>(value);
  return {dyn_cast<RepeatOp>(ownerOf(value)),
          state ? state.getArgNumber() : cast<OpResult>(value).getResultNumber()};
}

double rs::roundsAround(Operation *op) {
  if (auto loop = op->getParentOfType<RepeatOp>())
    return static_cast<double>(loop.getCount()) * roundsAround(loop);
  auto procedure = op->getParentOfType<ProcedureOp>();
  return procedure ? callsOf(procedure) : 1;
}

double rs::callsOf(ProcedureOp procedure) {
  double calls = 0;
  for (Operation *user : procedure->getUsers())
    calls += roundsAround(user);
  return calls;
}

SmallVector<Value> rs::cloneRounds(OpBuilder &builder, RepeatOp loop, ValueRange state,
                                   uint64_t count) {
  SmallVector<Value> current(state);
  for (uint64_t round = 0; round < count; ++round) {
    IRMapping copies;
    copies.map(loop.getStates(), current);
    for (Operation &op : loop.getBody()->without_terminator())
      builder.clone(op, copies);
    current = llvm::map_to_vector(loop.getNexts(),
                                  [&](Value next) { return copies.lookupOrDefault(next); });
  }
  return current;
}

void rs::unroll(RepeatOp loop) {
  OpBuilder builder(loop);
  loop->replaceAllUsesWith(cloneRounds(builder, loop, loop.getFirsts(), loop.getCount()));
  loop.erase();
}
