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
// A walk whose terms grow with the square of a long chain starts again, and cuts the chain into
// blocks, as Checkpoints.h describes. ParkedErrors.h bounds the rounding along such a chain.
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
#include "passes/fhe/Checkpoints.h"
#include "passes/fhe/ParkedErrors.h"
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
/// Past this, a chain is worth a second level: a recurrence of 512 steps has 512 diagonals as one
/// matrix, and about 80 in blocks. A shorter chain than `leastLevelsToCut` would save too few.
constexpr Growth forOneMatrix{8, 1 << 17};
constexpr unsigned leastLevelsToCut = 64;
/// In blocks, that is some 60,000 steps, and a gigabyte of terms.
constexpr double mostTermsForLevels = 1 << 24;

/// A stack of this many values comes from a long loop. Each of its values would have a ciphertext
/// to itself, and rotations to get there, though it takes no more than `mostTermsOfScalar`.
constexpr int64_t longStack = 16, mostTermsOfScalar = 64;

int64_t countTerms(ArrayRef<LinearMap> maps) {
  int64_t count = 0;
  for (const LinearMap &map : maps)
    count += std::ssize(map.terms);
  return count;
}

int64_t countTerms(const Reach &reach) {
  int64_t count = 0;
  for (const std::vector<LinearMap> &maps : reach)
    count += countTerms(maps);
  return count;
}

/// Whether `value` is a small state that a long loop both stacks and goes on with.
bool isStackedState(Value value) {
  return ShapedType::isStaticShape(shapeOf(value)) && sizeOf(shapeOf(value)) <= mostTermsOfScalar &&
         !value.hasOneUse() && llvm::any_of(value.getUsers(), [](Operation *user) {
           return isa<GatherOp>(user) && user->getNumOperands() >= longStack;
         });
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
  /// The levels that it spends, and the most that a chain of linear ops spends up to it.
  unsigned depth = 0, chain = 0;
  /// Whether it adds a constant to something else.
  bool shifts = false;
  /// Whether it is in its final form.
  bool done = false;
};

/// How many terms `outer` has after `op`, at least, unless they cancel: a row has as many as the
/// longest that it reads. That takes no products, but a pass over the op.
int64_t leastTermsAfter(const LinearMap &outer, const Facts &op) {
  // A small map is composed sooner than a large op is passed over.
  constexpr size_t fewTerms = 256;
  if (outer.terms.size() < fewTerms || op.onlyMoves)
    return 0;
  DenseMap<int64_t, int64_t> lengths, longest;
  for (auto [source, map] : llvm::zip(op.sources, op.maps))
    if (!constantOf(source))
      for (const Term &term : map.terms)
        ++lengths[term.row];
  const Axes columns = outer.columnStrides(), rows = op.maps.front().rowStrides();
  for (const Term &term : outer.terms) {
    int64_t &length = longest[term.row];
    length = std::max(length, lengths.lookup(dot(unravel(term.column, outer.from, columns), rows)));
  }
  return llvm::sum_of(llvm::make_second_range(longest), int64_t{0});
}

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
        if (facts.contains(op) && !facts[op].done)
          rewrite(op);
      }
    }
    return revealed;
  }

private:
  using Position = std::pair<int64_t, int64_t>;

  /// The maps by which a value reaches the root, and how many of its uses they stand for.
  struct Pending {
    Value value;
    Reach reach;
    unsigned uses = 0;
    /// The most levels that the ops between it and the root would have spent; and the most on a
    /// path with no checkpoint.
    unsigned levels = 0, levelsInBlock = 0;
  };

  /// How a walk goes.
  struct Manner {
    /// If not, only the root itself is absorbed.
    bool deep = true;
    bool mayPark = true;
    /// The levels of a block, or 0 for no checkpoints.
    unsigned blockLevels = 0;
  };

  /// The walk back from one root.
  struct Walk {
    Operation *root;
    /// The latest value comes first, so all its uses have been taken before it is.
    std::map<Position, Pending, std::greater<>> waiting = {};
    Sums leaves = Sums(1);
    Manner manner;
    Checkpoints checkpoints = {};
    /// At the end: the maps from each of their stacks to the root.
    std::vector<std::vector<LinearMap>> readers = {};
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
        known.chain = std::max(known.chain, feeder != facts.end() ? feeder->second.chain : 0);
        for (const Term &term : map.terms)
          rows.push_back(term.row);
      }
      known.maps.push_back(std::move(map));
    }
    // With whole weights a step spends no level, but its rotations are as well worth saving. Bits
    // modulo 2 take none.
    if (!known.spends && arithmetic.modulus != 2 && isStackedState(op->getResult(0)))
      known.depth = 1;
    known.chain += known.depth;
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

  /// Each map of `reach` after each map of the op, by source; or nothing, if there would be more
  /// than `limit` terms.
  std::optional<std::vector<Reach>> pushThrough(const Reach &reach, const Facts &op, int64_t limit) {
    std::vector<Reach> bySource(op.sources.size(), Reach(reach.size()));
    int64_t count = 0;
    for (auto [sum, maps] : llvm::enumerate(reach))
      for (const LinearMap &outer : maps) {
        if (leastTermsAfter(outer, op) > limit)
          return std::nullopt;
        auto composed = compose(outer, op.maps, limit, arithmetic);
        if (!composed)
          return std::nullopt;
        for (auto [source, map, pushed] : llvm::zip(op.sources, *composed, bySource)) {
          count += constantOf(source) ? 0 : std::ssize(map.terms);
          pushed[sum].push_back(std::move(map));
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
    // Each level that is saved buys more: n steps of a recurrence may take n^2 / 2 terms.
    const double forLevels = std::min(taken.levels * replaced, mostTermsForLevels);
    const auto allowed =
        static_cast<int64_t>(first ? std::max(growth.factor * replaced, forLevels) : replaced);
    return std::max(countTerms(taken.reach) + op.terms,
                    std::max(allowed, growth.floor) - walk.terms);
  }

  static int64_t termsOn(Value value, const Reach &reach) {
    return constantOf(value) ? 0 : countTerms(reach);
  }

  /// Makes a checkpoint of a value that ends a block, if another block lies before it.
  static void cutIfDue(Walk &walk, Pending &taken, const Facts &op) {
    if (walk.manner.blockLevels == 0 || std::min(taken.levelsInBlock, op.chain) < walk.manner.blockLevels ||
        taken.reach.front().empty() || !isSecret(taken.value))
      return;
    walk.terms += countTerms(taken.reach.front());
    walk.checkpoints.add(taken.value, taken.reach);
    taken.levelsInBlock = 0;
  }

  /// Takes the op that gives a waiting value into the sum, so that its operands wait instead; or
  /// returns false if step 3 stops here.
  bool absorb(Walk &walk, Pending &taken) {
    Operation *op = taken.value.getDefiningOp();
    const auto found = facts.find(op);
    if (found == facts.end())
      return false;
    const Facts &known = found->second;
    const bool isRoot = op == walk.root;
    const bool ownsAllUses = isRoot || !taken.value.hasNUsesOrMore(taken.uses + 1);
    const auto isWorthIt = [&](ArrayRef<LinearMap> maps) { return isWorthCopying(known, maps); };
    if ((!isRoot && isPlainPublicSum(taken.value, known)) ||
        (!ownsAllUses && llvm::none_of(taken.reach, isWorthIt)))
      return false;
    cutIfDue(walk, taken, known);
    auto pushed = pushThrough(taken.reach, known, isRoot ? INT64_MAX : limitFor(walk, taken, known));
    if (!pushed)
      return false;

    for (auto [source, reach] : llvm::zip(known.sources, *pushed)) {
      Pending &pending = walk.waiting[positionOf(source)];
      pending.value = source;
      pending.uses += ownsAllUses ? 1 : 0;
      pending.levels = std::max(pending.levels, taken.levels + known.depth);
      pending.levelsInBlock = std::max(pending.levelsInBlock, taken.levelsInBlock + known.depth);
      walk.terms += termsOn(source, reach);
      pending.reach.resize(std::max(pending.reach.size(), reach.size()));
      for (auto [maps, waiting] : llvm::zip(reach, pending.reach))
        llvm::move(maps, std::back_inserter(waiting));
    }
    walk.replacedTerms += known.terms;
    // A plain a + b has two terms, and says less of the cost than the root does.
    if (known.terms > std::max<int64_t>(facts.at(walk.largest).terms, 2))
      walk.largest = op;
    walk.absorbed.push_back(op);
    return true;
  }

  /// Whether the walk has become too large for one matrix, and had better take blocks.
  bool needsBlocks(const Walk &walk) const {
    return walk.manner.blockLevels == 0 && walk.terms > forOneMatrix.floor &&
           static_cast<double>(walk.terms) >
               forOneMatrix.factor * static_cast<double>(walk.replacedTerms) &&
           facts.at(walk.root).chain >= leastLevelsToCut;
  }

  /// Gives nothing if a weight overflows.
  std::optional<Walk> walkFrom(Operation *root, Manner manner) {
    const Value result = root->getResult(0);
    Walk walk{.root = root, .manner = manner, .largest = root};
    ParkedErrors parked;
    if (auto stack = dyn_cast<GatherOp>(root);
        stack && manner.mayPark && stack->getNumOperands() >= longStack)
      parked = ParkedErrors(stack);
    walk.waiting[positionOf(result)] = {result,
                                        Reach(1, {LinearMap::scaling(shapeOf(result), shapeOf(result))})};
    while (!walk.waiting.empty()) {
      if (needsBlocks(walk)) {
        // Blocks of b of n steps take n b / 2 terms, and their checkpoints n^2 / 2b.
        manner.blockLevels = static_cast<unsigned>(std::sqrt(facts.at(root).chain));
        return walkFrom(root, manner);
      }
      Pending taken = std::move(walk.waiting.extract(walk.waiting.begin()).mapped());
      walk.terms -= termsOn(taken.value, taken.reach);
      for (std::vector<LinearMap> &maps : taken.reach) {
        merge(maps, arithmetic);
        if (llvm::any_of(maps, overflows))
          return std::nullopt;
      }
      parked.park(taken.value, taken.reach);
      if ((manner.deep || taken.value == result) && absorb(walk, taken))
        continue;
      walk.terms += termsOn(taken.value, taken.reach);
      walk.leaves.resize(std::max(walk.leaves.size(), taken.reach.size()));
      for (auto [maps, leaves] : llvm::zip(taken.reach, walk.leaves))
        for (LinearMap &map : maps)
          leaves.push_back({taken.value, std::move(map)});
    }
    walk.readers = walk.checkpoints.close(walk.leaves, arithmetic);
    if (parked.settle(walk.leaves, walk.readers))
      return walk;
    manner.mayPark = false;
    return walkFrom(root, manner);
  }

  void rewrite(Operation *root) {
    std::optional<Walk> walk = walkFrom(root, {});
    // Integer weights that overflow when composed stay in separate ops.
    if (!walk)
      walk = walkFrom(root, {.deep = false});
    if (walk)
      replaceRoot(std::move(*walk));
  }

  /// Builds the sum of the leaves. Those that are linear become roots in their turn.
  void replaceRoot(Walk walk) {
    Operation *root = walk.root;
    const Value result = root->getResult(0);
    for (std::vector<Piece> &leaves : walk.leaves) {
      std::ranges::reverse(leaves);
      for (const Piece &leaf : leaves)
        if (facts.contains(leaf.value.getDefiningOp()))
          worklist.push_back(leaf.value.getDefiningOp());
    }

    Builder builder(root);
    builder.setLoc(walk.largest->getLoc());
    Operation *previous = root->getPrevNode();
    for (auto [readers, leaves] : llvm::zip(walk.readers, llvm::drop_begin(walk.leaves))) {
      if (readers.empty())
        continue;
      const Value stack = buildAffineSum(builder, readers.front().from, std::move(leaves));
      for (LinearMap &map : readers)
        walk.leaves.front().push_back({stack, std::move(map)});
    }
    const Value sum = buildAffineSum(builder, shapeOf(result), std::move(walk.leaves.front()));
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
