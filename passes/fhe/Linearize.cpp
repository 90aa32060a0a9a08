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
// This repeats while the circuit shrinks. For a = 2x, b = a + y and r = 3b - a, the root is r:
//
//   takes    what then waits to be taken      the leaves
//   r        b with 3, a with -1
//   b        a with -1 + 3, y with 3
//   a        x with 4, y with 3
//   y, x                                      r = 4x + 3y

#include "passes/analysis/Depth.h"
#include "passes/fhe/AffineSum.h"
#include "passes/fhe/Passes.h"
#include "passes/fhe/Simplify.h"

#include <map>

using namespace mlir;

namespace ringsmith::fhe {

#define GEN_PASS_DEF_LINEARIZE
#include "passes/fhe/Passes.h.inc"

namespace {

/// A composed map may have `factor` times the terms of the ops that it replaces, or `floor` terms.
/// Terms become diagonals, and those rotations. A level slows all that comes before it, so saving
/// one is worth several times as many. Maps under the floor cost little whatever their form.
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
  unsigned depth = 0;
  /// Whether it adds a constant to something else.
  bool shifts = false;
  /// Whether it is in its final form.
  bool done = false;
};

class Collector {
public:
  /// Only the `first` round lets terms multiply, or their growth would compound.
  Collector(Block &block, Arithmetic arithmetic, bool first)
      : block(block), arithmetic(arithmetic), first(first) {}

  /// Returns whether some secret turned out to be public.
  bool run() {
    for (auto [number, op] : llvm::enumerate(block))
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
    /// The most levels that the ops between it and the root would have spent.
    unsigned levels = 0;
  };

  /// The walk back from one root.
  struct Walk {
    Operation *root;
    /// The latest value comes first, so all its uses have been taken before it is.
    std::map<Position, Pending, std::greater<>> waiting = {};
    std::vector<Piece> leaves = {};
    /// The ops that the sum replaces, and the one among them that lends it its location.
    SmallVector<Operation *> absorbed = {};
    Operation *largest;
    /// The terms that wait or are in the leaves, and those of the absorbed ops.
    int64_t terms = 1, replacedTerms = 0;
  };

  /// A value from outside the block comes before all of its own.
  Position positionOf(Value value) {
    return positions.try_emplace(value, -1, positions.size()).first->second;
  }

  void study(Operation *op, Position position, bool done = false) {
    for (const OpResult result : op->getResults())
      positions[result] = {position.first, position.second + result.getResultNumber()};
    if (!isLinear(op))
      return;
    Facts known;
    known.done = done;
    known.depth = depthOf(op);
    std::vector<int64_t> rows;
    std::vector<Piece> pieces = piecesOf(op);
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
    for (Operation &op : llvm::reverse(block)) {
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
    // One of a long loop's scalars would have a ciphertext to itself, and rotations to get there.
    constexpr int64_t mostTermsOfScalar = 64, longStack = 16;
    const bool isStacked = countTerms(maps) == 1 && maps[0].from.empty() &&
                           !llvm::is_contained(maps[0].axes, LinearMap::repeated) &&
                           sizeOf(maps[0].to) >= longStack;
    if (isStacked && op.terms <= mostTermsOfScalar)
      return true;
    return op.onlyMoves && (llvm::all_of(op.maps, isScaling) || !llvm::all_of(maps, isFree));
  }

  bool isPlainPublicSum(Value value, const Facts &op) const {
    return !arithmetic.exact && !isSecret(value) && !op.spends && (op.shifts || !op.onlyMoves);
  }

  /// The most terms that the maps of `taken` may have once they are pushed through `op`.
  int64_t limitFor(const Walk &walk, const Pending &taken, const Facts &op) const {
    const Growth growth = op.spends ? forALevel : forNothing;
    const auto replaced = static_cast<double>(walk.replacedTerms + op.terms);
    // Each level that is saved buys more: n steps of a recurrence become one matrix of n^2 / 2
    // terms.
    const double forLevels = std::min<double>(taken.levels * replaced, LinearMap::maxTerms);
    const auto allowed =
        static_cast<int64_t>(first ? std::max(growth.factor * replaced, forLevels) : replaced);
    return std::max(countTerms(taken.maps) + op.terms,
                    std::max(allowed, growth.floor) - walk.terms);
  }

  static int64_t termsOn(Value value, ArrayRef<LinearMap> maps) {
    return constantOf(value) ? 0 : countTerms(maps);
  }

  /// Takes the op that gives a waiting value into the sum, so that its operands wait instead; or
  /// returns false if step 3 stops here.
  bool absorb(Walk &walk, const Pending &taken) {
    Operation *op = taken.value.getDefiningOp();
    const auto found = facts.find(op);
    if (found == facts.end())
      return false;
    const Facts &known = found->second;
    const bool isRoot = op == walk.root;
    const bool ownsAllUses = isRoot || !taken.value.hasNUsesOrMore(taken.uses + 1);
    if ((!isRoot && isPlainPublicSum(taken.value, known)) ||
        (!ownsAllUses && !isWorthCopying(known, taken.maps)))
      return false;
    auto pushed = pushThrough(taken.maps, known, isRoot ? INT64_MAX : limitFor(walk, taken, known));
    if (!pushed)
      return false;

    for (auto [source, maps] : llvm::zip(known.sources, *pushed)) {
      Pending &pending = walk.waiting[positionOf(source)];
      pending.value = source;
      pending.uses += ownsAllUses ? 1 : 0;
      pending.levels = std::max(pending.levels, taken.levels + known.depth);
      walk.terms += termsOn(source, maps);
      llvm::move(maps, std::back_inserter(pending.maps));
    }
    walk.replacedTerms += known.terms;
    // A plain a + b has two terms, and says less of the cost than the root does.
    if (known.terms > std::max<int64_t>(facts.at(walk.largest).terms, 2))
      walk.largest = op;
    walk.absorbed.push_back(op);
    return true;
  }

  /// Unless `deep`, only the root itself is absorbed. Returns false if a weight overflows.
  bool rewrite(Operation *root, bool deep) {
    const Value result = root->getResult(0);
    Walk walk{.root = root, .largest = root};
    walk.waiting[positionOf(result)] = {result,
                                        {LinearMap::scaling(shapeOf(result), shapeOf(result))}};
    while (!walk.waiting.empty()) {
      Pending taken = std::move(walk.waiting.extract(walk.waiting.begin()).mapped());
      walk.terms -= termsOn(taken.value, taken.maps);
      merge(taken.maps, arithmetic);
      if (llvm::any_of(taken.maps, overflows))
        return false;
      if ((deep || taken.value == result) && absorb(walk, taken))
        continue;
      walk.terms += termsOn(taken.value, taken.maps);
      for (LinearMap &map : taken.maps)
        walk.leaves.push_back({taken.value, std::move(map)});
    }
    replaceRoot(std::move(walk));
    return true;
  }

  /// Builds the sum of the leaves. Those that are linear become roots in their turn.
  void replaceRoot(Walk walk) {
    Operation *root = walk.root;
    const Value result = root->getResult(0);
    std::ranges::reverse(walk.leaves);
    for (const Piece &leaf : walk.leaves)
      if (facts.contains(leaf.value.getDefiningOp()))
        worklist.push_back(leaf.value.getDefiningOp());

    Builder builder(root);
    builder.setLoc(walk.largest->getLoc());
    Operation *previous = root->getPrevNode();
    const Value sum = buildAffineSum(builder, shapeOf(result), std::move(walk.leaves));
    revealed |= isSecret(sum) != isSecret(result);
    root->replaceAllUsesWith(ValueRange(sum));

    Position position = positionOf(result);
    for (Operation *op = previous ? previous->getNextNode() : &block.front(); op != root;
         op = op->getNextNode())
      study(op, {position.first, ++position.second}, /*done=*/true);
    for (Operation *op : walk.absorbed)
      if (op->use_empty()) {
        facts.erase(op);
        op->erase();
      }
  }

  Block &block;
  Arithmetic arithmetic;
  bool first;
  DenseMap<Value, Position> positions;
  DenseMap<Operation *, Facts> facts;
  SmallVector<Operation *> worklist;
  bool revealed = false;
};

struct LinearizePass : impl::LinearizeBase<LinearizePass> {
  void runOnOperation() override {
    rs::CircuitOp circuit = getOperation();
    simplify(circuit);
    tidy(circuit);
    for (size_t fewest = SIZE_MAX;;) {
      bool changed = false;
      for (Block *block : rs::opsOf<Block *>(circuit))
        changed |= Collector(*block, arithmeticOf(circuit), /*first=*/fewest == SIZE_MAX).run();
      tidy(circuit);
      const size_t size = rs::valuesOf(circuit).size();
      changed |= simplify(circuit);
      if (!changed && size >= fewest)
        return;
      fewest = std::min(fewest, size);
      tidy(circuit);
    }
  }
};

} // namespace
} // namespace ringsmith::fhe
