// Collects each linear region of the circuit into one sum.
//
// 1. A linear op is a root unless all its uses lead, through linear ops, to one other root.
// 2. From each root in turn, the map to the root is pushed back through the ops that feed it, the
//    latest first, as in reverse-mode differentiation. So a region is visited once, however long.
// 3. It stops at an op that others use too, unless that only moves and scales elements, and at one
//    through which the terms would multiply. More growth is allowed where it saves a level. It also
//    stops at a plain sum of public values: in (t - 1.7e15) / 3 the host subtracts exactly, but
//    t / 3 and 1.7e15 / 3 would each lose more to rounding than their difference can bear.
// 4. Sums and common factors sink into the product or polynomial that they apply to, and a
//    product takes in the transposes and broadcasts that feed it.
//
// This repeats while the circuit shrinks.

#include "passes/fhe/AffineSum.h"
#include "passes/fhe/Passes.h"
#include "passes/fhe/Rewrites.h"

#include <map>

using namespace mlir;

namespace ringsmith::fhe {

#define GEN_PASS_DEF_LINEARIZE
#include "passes/fhe/Passes.h.inc"

namespace {

/// A composed map may have `factor` times the terms of the ops that it replaces, or `floor` terms.
struct Growth {
  double factor;
  int64_t floor;
};
constexpr Growth forNothing{1.5, 128}, forALevel{4, 1024};

int64_t countTerms(ArrayRef<LinearMap> maps) {
  int64_t count = 0;
  for (const LinearMap &map : maps)
    count += std::ssize(map.terms);
  return count;
}

bool overflows(const LinearMap &map) {
  return !llvm::all_of(map.terms, [](const Term &term) { return isFinite(term.weight); });
}

/// What is known of a linear op.
struct Facts {
  /// The operands that `maps` apply to. A contract's weights are not among them.
  OperandRange sources{nullptr, 0};
  std::vector<LinearMap> maps;
  /// The terms that read something other than a constant, and whether no row has two of them.
  int64_t terms = 0;
  bool onlyMoves = true;
  /// Whether it, or a linear op that feeds it, spends a level on fractions.
  bool spends = false;
  /// Whether it adds a constant to something else.
  bool shifts = false;
  /// Whether it is in its final form.
  bool done = false;
};

class Collector {
public:
  /// Only the `first` round lets terms multiply, or their growth would compound.
  Collector(func::FuncOp circuit, bool first)
      : circuit(circuit), arithmetic(Arithmetic::of(circuit)), first(first) {}

  /// Returns whether some secret turned out to be public.
  bool run() {
    for (const BlockArgument argument : circuit.getArguments())
      positions[argument] = {-1, argument.getArgNumber()};
    for (auto [number, op] : llvm::enumerate(circuit.front().without_terminator()))
      study(&op, {number, 0});
    for (Operation *root : findRoots()) {
      worklist.push_back(root);
      while (!worklist.empty()) {
        Operation *op = worklist.pop_back_val();
        // Integer weights that overflow when composed stay in separate ops.
        if (facts.contains(op) && !facts[op].done && !rewrite(op, /*deep=*/true))
          rewrite(op, /*deep=*/false);
      }
    }
    return revealed;
  }

private:
  using Position = std::pair<int64_t, int64_t>;

  /// The maps by which a value reaches the root, and how many of its uses they stand for.
  struct Pending {
    Value value;
    std::vector<LinearMap> maps;
    unsigned uses = 0;
  };

  void study(Operation *op, Position position, bool done = false) {
    positions[op->getResult(0)] = position;
    if (!isLinear(op))
      return;
    Facts known;
    known.done = done;
    std::vector<int64_t> rows;
    std::vector<Piece> pieces = piecesOf(op, arithmetic);
    known.sources = op->getOperands();
    if (isa<ContractOp>(op))
      known.sources = known.sources.slice(pieces[0].value == op->getOperand(0) ? 0 : 1, 1);
    for (auto &[value, map] : pieces) {
      if (!constantOf(value)) {
        const auto feeder = facts.find(value.getDefiningOp());
        known.spends |= !map.hasWholeWeights() || (feeder != facts.end() && feeder->second.spends);
        for (const Term &term : map.terms)
          rows.push_back(term.row);
      }
      known.maps.push_back(std::move(map));
    }
    llvm::sort(rows);
    known.terms = std::ssize(rows);
    known.onlyMoves = llvm::adjacent_find(rows) == rows.end();
    known.shifts =
        !rows.empty() && !isa<GatherOp>(op) &&
        llvm::any_of(known.sources, [](Value source) { return constantOf(source).has_value(); });
    if (known.maps.size() == 1)
      known.maps[0].tighten();
    facts[op] = std::move(known);
  }

  SmallVector<Operation *> findRoots() {
    SmallVector<Operation *> roots;
    DenseMap<Operation *, Operation *> rootOf;
    for (Operation &op : llvm::reverse(circuit.front())) {
      if (!facts.contains(&op) || op.use_empty())
        continue;
      Operation *root = rootOf.lookup(*op.user_begin());
      if (!root || llvm::any_of(op.getUsers(), [&](auto *u) { return rootOf.lookup(u) != root; }))
        root = roots.emplace_back(&op);
      rootOf[&op] = root;
    }
    std::reverse(roots.begin(), roots.end());
    return roots;
  }

  /// Each of `maps` after each map of the op, by source; or nothing, if there would be more than
  /// `limit` terms.
  std::optional<std::vector<std::vector<LinearMap>>> pushThrough(ArrayRef<LinearMap> maps,
                                                                 const Facts &op, int64_t limit) {
    std::vector<std::vector<LinearMap>> bySource(op.sources.size());
    int64_t count = 0;
    for (const LinearMap &outer : maps) {
      auto composed = compose(outer, op.maps, limit, arithmetic);
      if (!composed)
        return std::nullopt;
      for (auto [source, map, list] : llvm::zip(op.sources, *composed, bySource)) {
        count += constantOf(source) ? 0 : std::ssize(map.terms);
        list.push_back(std::move(map));
      }
    }
    if (count > limit)
      return std::nullopt;
    return bySource;
  }

  /// Whether a copy of an op that others use too is worth taking into `maps`.
  static bool isWorthCopying(const Facts &op, ArrayRef<LinearMap> maps) {
    const auto isScaling = [](const LinearMap &map) { return map.isScaling(); };
    const auto isFree = [](const LinearMap &map) {
      return map.isScaling() && map.hasWholeWeights();
    };
    return op.onlyMoves && (llvm::all_of(op.maps, isScaling) || !llvm::all_of(maps, isFree));
  }

  bool isPlainPublicSum(Value value, const Facts &op) const {
    return !arithmetic.exact && !isSecret(value) && !op.spends && (op.shifts || !op.onlyMoves);
  }

  bool rewrite(Operation *root, bool deep) {
    const Value result = root->getResult(0);
    const Position position = positions.at(result);
    std::map<Position, Pending, std::greater<>> queue;
    queue[position] = {result, {LinearMap::scaling(shapeOf(result), shapeOf(result))}, 0};
    std::vector<Piece> leaves;
    SmallVector<Operation *> absorbed;
    Operation *largest = root;
    // The terms now in the queue and the leaves, and those of the ops that they replace.
    int64_t live = 1;
    int64_t replaced = 0;

    while (!queue.empty()) {
      auto [value, maps, uses] = std::move(queue.extract(queue.begin()).mapped());
      live -= constantOf(value) ? 0 : countTerms(maps);
      merge(maps, arithmetic);
      if (llvm::any_of(maps, overflows))
        return false;

      Operation *op = value.getDefiningOp();
      const auto found = facts.find(op);
      if (found != facts.end() &&
          (op == root || (deep && !isPlainPublicSum(value, found->second)))) {
        const Facts &known = found->second;
        const bool own = op == root || !value.hasNUsesOrMore(uses + 1);
        const Growth growth = known.spends ? forALevel : forNothing;
        const auto allowed = static_cast<int64_t>((first ? growth.factor : 1) *
                                                  static_cast<double>(replaced + known.terms));
        const int64_t limit =
            std::max(countTerms(maps) + known.terms, std::max(allowed, growth.floor) - live);
        auto pushed = own || isWorthCopying(known, maps)
                          ? pushThrough(maps, known, op == root ? INT64_MAX : limit)
                          : std::nullopt;
        if (pushed) {
          for (auto [source, list] : llvm::zip(known.sources, *pushed)) {
            Pending &pending = queue[positions.at(source)];
            pending.value = source;
            pending.uses += own ? 1 : 0;
            live += constantOf(source) ? 0 : countTerms(list);
            llvm::move(list, std::back_inserter(pending.maps));
          }
          replaced += known.terms;
          largest = known.terms > std::max<int64_t>(facts[largest].terms, 2) ? op : largest;
          absorbed.push_back(op);
          continue;
        }
      }
      live += constantOf(value) ? 0 : countTerms(maps);
      for (LinearMap &map : maps)
        leaves.push_back({value, std::move(map)});
    }

    std::reverse(leaves.begin(), leaves.end());
    for (const Piece &leaf : leaves)
      if (facts.contains(leaf.value.getDefiningOp()))
        worklist.push_back(leaf.value.getDefiningOp());
    Builder builder(root);
    builder.setLoc(largest->getLoc());
    Operation *previous = root->getPrevNode();
    const Value sum = buildAffineSum(builder, shapeOf(result), std::move(leaves));
    revealed |= isSecret(sum) != isSecret(result);
    root->replaceAllUsesWith(ValueRange(sum));
    int64_t step = 0;
    for (Operation *op = previous ? previous->getNextNode() : &circuit.front().front(); op != root;
         op = op->getNextNode())
      study(op, {position.first, ++step}, /*done=*/true);
    for (Operation *op : absorbed)
      if (op->use_empty()) {
        facts.erase(op);
        op->erase();
      }
    return true;
  }

  func::FuncOp circuit;
  Arithmetic arithmetic;
  bool first;
  DenseMap<Value, Position> positions;
  DenseMap<Operation *, Facts> facts;
  SmallVector<Operation *> worklist;
  bool revealed = false;
};

struct LinearizePass : impl::LinearizeBase<LinearizePass> {
  void runOnOperation() override {
    func::FuncOp circuit = getOperation();
    llvm::for_each(opsOf<SumOp>(circuit), splitLargeSum);
    llvm::for_each(opsOf<PolyvalOp>(circuit), lowerStraightLine);
    tidy(circuit);
    for (size_t fewest = SIZE_MAX;;) {
      bool changed = Collector(circuit, /*first=*/fewest == SIZE_MAX).run();
      tidy(circuit);
      const size_t size = circuit.front().getOperations().size();
      for (const LinearOp linear : opsOf<LinearOp>(circuit))
        changed |= sink(linear);
      for (const ContractOp contract : opsOf<ContractOp>(circuit))
        changed |= absorbMoves(contract);
      if (!changed && size >= fewest)
        return;
      fewest = std::min(fewest, size);
      tidy(circuit);
    }
  }
};

} // namespace
} // namespace ringsmith::fhe
