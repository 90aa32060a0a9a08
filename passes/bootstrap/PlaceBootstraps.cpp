// Places bootstraps, by turning each block into the graph of Placement.h.
//
// Loops come first, from the innermost out. A loop takes k rounds at a time, and its state enters
// them with a fixed number of levels. Both are chosen for the least cost a round. If x = x*x + c
// has 14 levels to spend, 200 rounds become a loop of 14 times 14 rounds and one bootstrap, and 4
// more rounds. Around it, the loop then only asks for levels of what it reads. Carried state takes
// one round at a time.

#include "passes/analysis/Depth.h"
#include "passes/bootstrap/Fourier.h"
#include "passes/bootstrap/Passes.h"
#include "passes/bootstrap/Periods.h"
#include "passes/bootstrap/Placement.h"

using namespace mlir;

namespace ringsmith::bootstrap {

#define GEN_PASS_DEF_PLACEBOOTSTRAPS
#include "passes/bootstrap/Passes.h.inc"

namespace {

/// The levels that an op spends. A polynomial is not cut.
unsigned wholeDepthOf(Operation *op) {
  auto polynomial = dyn_cast<rlwe::PolynomialOp>(op);
  if (!polynomial)
    return depthOf(op);
  DenseMap<Value, unsigned> depths;
  for (Operation &step : polynomial.getBody()->without_terminator())
    for (const Value operand : step.getOperands())
      depths[step.getResult(0)] =
          std::max(depths.lookup(step.getResult(0)), depths.lookup(operand) + depthOf(&step));
  return depths.lookup(rs::yieldedBy(op).front());
}

/// One that reads `value`, if any does.
rlwe::AssumeOp assumptionOf(Value value) {
  const auto found = llvm::find_if(value.getUsers(), llvm::IsaPred<rlwe::AssumeOp>);
  return found == value.user_end() ? nullptr : cast<rlwe::AssumeOp>(*found);
}

/// Two ciphertexts of reals share their matrices, which take half the time. A value that has no
/// bounds of its own lies inside an array op, where sums may be far larger than its result. Just
/// before a cut, a bootstrap's error has no time to grow.
double costOf(Value value) {
  // An averaged pool is bootstrapped only if nothing else will do.
  constexpr double prohibitive = 1e9;
  if (auto pool = value.getDefiningOp<rlwe::PoolOp>(); pool && pool.getAveraged())
    return prohibitive;
  constexpr double preference = 0.01;
  auto op = value.getDefiningOp<rlwe::CiphertextOpInterface>();
  const int64_t batch = rlwe::batchOf(value);
  rlwe::AssumeOp assumption = assumptionOf(value);
  const bool isCut = assumption && assumption.getTolerance();
  return static_cast<double>(batch + llvm::divideCeilSigned(batch, 2)) / 2 +
         (op && !op.getBoundsAttr() ? preference : 0) - (isCut ? preference / 2 : 0);
}

/// The values that the user's results need. The others serve only witnesses, which a bootstrap
/// could fold back into range. Witness 0 never leaves its range.
DenseSet<Value> valuesForResults(rs::CircuitOp circuit) {
  DenseSet<Value> found;
  SmallVector<Value> stack;
  for (rlwe::OutputOp output : circuit.getOps<rlwe::OutputOp>())
    if (output.getWitness().value_or(0) == 0)
      stack.push_back(output.getValue());
  while (!stack.empty()) {
    const Value value = stack.pop_back_val();
    if (!found.insert(value).second)
      continue;
    if (auto [loop, number] = rs::stateOf(value); loop)
      stack.append({loop.getFirsts()[number], loop.getNexts()[number]});
    else if (Operation *op = value.getDefiningOp())
      llvm::append_range(stack, op->getOperands());
  }
  return found;
}

/// Which values may be bootstrapped.
struct Refreshable {
  Refreshable(rs::CircuitOp circuit, unsigned slotBits)
      : forResults(valuesForResults(circuit)), periodBits(periodBitsOf(circuit)),
        slotBits(slotBits) {}

  bool contains(Value value) const {
    return forResults.contains(value) && periodBits.lookup(value) <= slotBits;
  }

  DenseSet<Value> forResults;
  DenseMap<Value, unsigned> periodBits;
  unsigned slotBits;
};

/// The nodes of some rounds of one block.
class Graph {
public:
  Graph(Budget budget, const Refreshable &refreshable) : budget(budget), refreshable(refreshable) {}

  uint32_t add(Value value, Node node) {
    node.cost = refreshable.contains(value) ? costOf(value) : INFINITY;
    values.push_back(value);
    nodes.push_back(std::move(node));
    return numbers[value] = nodes.size() - 1;
  }

  void add(Block &block) {
    for (Operation &op : block) {
      if (auto loop = dyn_cast<rs::RepeatOp>(op); loop && loop.getLevels())
        addDeepLoop(loop);
      else if (op.getNumResults() > 0 && rlwe::isCiphertext(op.getResult(0)))
        addOp(&op);
    }
  }

  /// The first nodes are the states, whose `start` is left open. Returns those that are yielded.
  SmallVector<std::optional<uint32_t>> addRounds(rs::RepeatOp loop, unsigned rounds) {
    for (const Value state : loop.getStates())
      add(state, {});
    SmallVector<std::optional<uint32_t>> nexts;
    for (unsigned round = 0; round < rounds; ++round) {
      for (auto [state, next] : llvm::zip(loop.getStates(), nexts))
        next ? void(numbers[state] = *next) : void(numbers.erase(state));
      add(*loop.getBody());
      nexts = llvm::map_to_vector(loop.getNexts(), [&](Value next) { return nodeOf(next); });
    }
    return nexts;
  }

  std::vector<Node> nodes;
  std::vector<Value> values;

private:
  /// What a loop reads from outside has no node, and is taken to have all levels.
  std::optional<uint32_t> nodeOf(Value value) const {
    return numbers.contains(value) ? std::optional(numbers.at(value)) : std::nullopt;
  }

  void addOp(Operation *op) {
    Node node{.depth = wholeDepthOf(op), .start = budget.restored};
    for (const Value read : rs::readsOf(op))
      if (const std::optional<uint32_t> operand = nodeOf(read))
        node.operands.push_back(*operand);
    for (const Value result : op->getResults())
      add(result, node);
  }

  void addDeepLoop(rs::RepeatOp loop) {
    DenseMap<Value, unsigned> needs;
    addNeeds(loop, needs);
    for (const Value read : rs::readsOf(loop))
      if (const std::optional<uint32_t> node = nodeOf(read))
        nodes[*node].least = std::max(nodes[*node].least, needs.lookup(read));
    for (auto [result, level] : llvm::zip(loop.getResults(), *loop.getLevels()))
      add(result, {.start = static_cast<unsigned>(level)});
  }

  /// The levels that a loop, with its bootstraps, needs of each value.
  void addNeeds(rs::RepeatOp loop, DenseMap<Value, unsigned> &needs) const {
    const auto ask = [&](Value value, unsigned levels) {
      needs[value] = std::max(needs.lookup(value), levels);
    };
    for (auto [first, next, level] :
         llvm::zip(loop.getFirsts(), loop.getNexts(), *loop.getLevels()))
      for (const Value value : {first, next})
        ask(value, level);
    for (Operation &op : llvm::reverse(loop.getBody()->without_terminator())) {
      if (auto inner = dyn_cast<rs::RepeatOp>(op); inner && inner.getLevels()) {
        addNeeds(inner, needs);
        continue;
      }
      for (const Value result : op.getResults())
        for (const Value read : rs::readsOf(&op))
          ask(read,
              isa<rlwe::BootstrapOp>(op) ? budget.taken : needs.lookup(result) + wholeDepthOf(&op));
    }
  }

  Budget budget;
  const Refreshable &refreshable;
  DenseMap<Value, uint32_t> numbers;
};

void bootstrapFor(Value value, function_ref<bool(OpOperand &)> isServed) {
  OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  auto op = rlwe::BootstrapOp::create(builder, value.getLoc(), value);
  if (rlwe::AssumeOp assumption = assumptionOf(value))
    op.setBoundsAttr(assumption.getBoundsAttr());
  value.replaceUsesWithIf(op,
                          [&](OpOperand &use) { return use.getOwner() != op && isServed(use); });
}

void insert(const Graph &graph, const Placement &placement) {
  // Carried state leaves with the levels that its loop has given it.
  for (const uint32_t node : placement.nodes)
    bootstrapFor(graph.values[node], [](OpOperand &use) {
      auto output = dyn_cast<rlwe::OutputOp>(use.getOwner());
      return !output || !output.getRounds();
    });
}

/// One way to run a loop.
struct Stride {
  unsigned rounds = 1;
  /// Of each state, as it enters them.
  std::vector<int32_t> levels = {};
  double costOfRound = INFINITY;
};

class LoopPlacer {
public:
  LoopPlacer(rs::RepeatOp loop, Budget budget, unsigned slotBits)
      : loop(loop), budget(budget), slotBits(slotBits) {}

  LogicalResult run() {
    const Stride stride = chooseStride();
    if (stride.levels.empty())
      return failure();
    if (loop.isCarried()) {
      loop.setLevels(stride.levels);
      return bootstrap(loop);
    }
    // The last rounds need no bootstrap after them, so they leave the loop.
    const uint64_t count = (loop.getCount() - 1) / stride.rounds;
    OpBuilder builder(loop);
    SmallVector<Value> state(loop.getFirsts());
    rs::RepeatOp wide;
    if (count > 0) {
      wide =
          rs::RepeatOp::create(builder, loop.getLoc(), loop.getResultTypes(), state, count,
                               loop.getBoundsAttr(), builder.getDenseI32ArrayAttr(stride.levels));
      fill(wide, stride.rounds);
      state = wide.getResults();
    }
    loop->replaceAllUsesWith(
        rs::cloneRounds(builder, loop, state, loop.getCount() - count * stride.rounds));
    loop.erase();
    return wide ? bootstrap(wide) : success();
  }

private:
  std::optional<Placement> placeFrom(Graph graph, ArrayRef<std::optional<uint32_t>> nexts,
                                     ArrayRef<int32_t> levels) const {
    for (auto [state, next, level] : llvm::zip(graph.nodes, nexts, levels)) {
      state.start = level;
      if (next)
        graph.nodes[*next].least = std::max<unsigned>(graph.nodes[*next].least, level);
    }
    // There are hundreds of strides to try.
    constexpr size_t effort = 1 << 14;
    return place(graph.nodes, budget, effort);
  }

  Stride chooseStride() {
    // A longer plan must pay, and rounds that fill a few budgets leave little to gain.
    constexpr double clearGain = 0.95;
    constexpr unsigned mostBudgets = 3;
    const unsigned spendable = budget.restored - budget.taken;
    const Refreshable refreshable(rs::circuitOf(loop), slotBits);
    Stride best;
    for (unsigned rounds = 1; rounds <= (loop.isCarried() ? 1 : spendable); ++rounds) {
      Graph graph(budget, refreshable);
      const auto nexts = graph.addRounds(loop, rounds);
      const std::vector<unsigned> needs = needsOf(graph.nodes);
      if (rounds > 1 && *llvm::max_element(needs) > mostBudgets * spendable)
        break;
      for (unsigned level = budget.restored; level >= budget.taken; --level) {
        // A state that spends little, such as a running total, need not have as many. A total of
        // witnesses has only to be scattered.
        std::vector<int32_t> levels;
        for (auto [state, result, need] : llvm::zip(loop.getStates(), loop.getResults(), needs))
          levels.push_back(refreshable.forResults.contains(state) ||
                                   refreshable.forResults.contains(result)
                               ? static_cast<int32_t>(std::min(level, budget.taken + need))
                               : 1);
        if (const std::optional<Placement> placement = placeFrom(graph, nexts, levels);
            placement && placement->cost / rounds < clearGain * best.costOfRound)
          best = {rounds, levels, placement->cost / rounds};
      }
    }
    return best;
  }

  void fill(rs::RepeatOp wide, unsigned rounds) {
    OpBuilder builder(loop.getContext());
    Block *body = builder.createBlock(&wide.getRegion(), {}, loop.getResultTypes(),
                                      SmallVector<Location>(loop.getNumResults(), loop.getLoc()));
    rs::YieldOp::create(builder, loop.getLoc(),
                        rs::cloneRounds(builder, loop, body->getArguments(), rounds));
  }

  LogicalResult bootstrap(rs::RepeatOp wide) const {
    const Refreshable refreshable(rs::circuitOf(wide), slotBits);
    Graph graph(budget, refreshable);
    const auto nexts = graph.addRounds(wide, 1);
    const std::optional<Placement> placement = placeFrom(graph, nexts, *wide.getLevels());
    if (placement)
      insert(graph, *placement);
    return success(placement.has_value());
  }

  rs::RepeatOp loop;
  Budget budget;
  unsigned slotBits;
};

/// A linear loop that spends levels is better written out, and so made one matrix, unless it is
/// carried.
bool needsBootstraps(rs::RepeatOp loop) {
  return loop.isCarried() ? spendsLevels(loop)
                          : llvm::any_of(rs::opsOf<rlwe::DotOp>(loop), rlwe::isProduct);
}

struct PlaceBootstraps : impl::PlaceBootstrapsBase<PlaceBootstraps> {
  using Base::Base;

  void runOnOperation() override {
    if (succeeded(placeBootstraps(getOperation(), levels,
                                  slotBits != 0 ? slotBits : slotBitsOf(getOperation()))))
      return;
    emitError(getOperation().getLoc()) << "an op spends more levels than a bootstrap restores";
    signalPassFailure();
  }
};

} // namespace

LogicalResult placeBootstraps(rs::CircuitOp circuit, unsigned levels, unsigned slotBits,
                              bool mindsInputs) {
  const auto taken = static_cast<unsigned>(stagesOf(slotBits).size());
  const Budget budget{taken, taken + levels};
  if (levels < leastLevelsOf(circuit, slotBits))
    return failure();
  for (const rs::RepeatOp loop : rs::opsOf<rs::RepeatOp>(circuit))
    if (needsBootstraps(loop) && failed(LoopPlacer(loop, budget, slotBits).run()))
      return failure();

  const Refreshable refreshable(circuit, slotBits);
  Graph graph(budget, refreshable);
  graph.add(*circuit.getBody());
  for (auto [value, node] : llvm::zip(graph.values, graph.nodes))
    if (auto input = value.getDefiningOp<rlwe::InputOp>(); input && mindsInputs)
      node.start = std::min<unsigned>(node.start, input.getPinnedLevel().value_or(node.start));
  const std::optional<Placement> placement = place(graph.nodes, budget);
  if (!placement)
    return failure();
  insert(graph, *placement);

  if (circuit.getOptions().getBareLevels())
    for (rlwe::OutputOp output : circuit.getOps<rlwe::OutputOp>())
      bootstrapFor(output.getValue(), [&](OpOperand &use) { return use.getOwner() == output; });
  circuit.walk([&](rlwe::BootstrapOp op) { op.setLevel(budget.restored); });
  return success();
}

unsigned leastLevelsOf(rs::CircuitOp circuit, unsigned slotBits) {
  unsigned levels = 1;
  // A witness must come whole after one bootstrap, and so must a stretch of longer periods.
  const Refreshable refreshable(circuit, slotBits);
  DenseMap<Value, unsigned> depths;
  circuit.walk([&](rlwe::CiphertextOpInterface op) {
    unsigned depth = 0;
    for (const Value operand : op->getOperands())
      depth = std::max(depth, depths.lookup(operand));
    levels = std::max(levels, depth += wholeDepthOf(op));
    if (!refreshable.contains(op->getResult(0)) && !isa<rlwe::PolynomialOp>(op->getParentOp()))
      depths[op->getResult(0)] = depth;
  });
  return levels;
}

double countOf(rs::CircuitOp circuit) {
  double count = 0;
  circuit.walk([&](rlwe::BootstrapOp op) {
    count += rs::roundsAround(op) * static_cast<double>(rlwe::batchOf(op));
  });
  return count;
}

} // namespace ringsmith::bootstrap
