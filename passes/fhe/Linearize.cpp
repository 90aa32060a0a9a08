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

#include "passes/fhe/AffineSum.h"
#include "passes/fhe/LinearFacts.h"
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
/// Past this, at 512 steps, a recurrence is worth a second level: n steps have n diagonals as one
/// matrix, and a few times sqrt(n) in blocks. A chain of fewer levels would save too few.
constexpr Growth forOneMatrix{8, 1 << 17};
constexpr unsigned leastLevelsToCut = 64;
/// That is some 60,000 steps, and a gigabyte.
constexpr int64_t mostTermsInBlocks = 1 << 24;

bool overflows(const LinearMap &map) {
  return !llvm::all_of(map.terms, [](const Term &term) { return isFinite(term.weight); });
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
    /// The most levels that the ops between it and the root would have spent.
    unsigned levels = 0;
    /// The latest block from which a step reads it.
    unsigned readIn = 0;
  };

  /// How a walk goes.
  struct Manner {
    /// If not, only the root itself is absorbed.
    bool deep = true;
    bool mayPark = true;
    /// A stack that stays a leaf, to park errors in a walk of its own.
    Operation *spared = nullptr;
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
    Facts known = factsOf(op, facts, arithmetic);
    known.done = done;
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
    const int64_t most = walk.manner.blockLevels != 0 ? mostTermsInBlocks : LinearMap::maxTerms;
    const double forLevels = std::min(taken.levels * replaced, static_cast<double>(most));
    const auto allowed =
        static_cast<int64_t>(first ? std::max(growth.factor * replaced, forLevels) : replaced);
    return std::max(countTerms(taken.reach) + op.terms,
                    std::max(allowed, growth.floor) - walk.terms);
  }

  static int64_t termsOn(Value value, const Reach &reach) {
    return constantOf(value) ? 0 : countTerms(reach);
  }

  /// Blocks are numbered by the levels that lie before their ops. What stands near the root is
  /// in no block, or 0: a stack reads all steps, and that does not make each one end a block.
  static unsigned blockOf(const Walk &walk, const Pending &taken, const Facts &op) {
    const unsigned levels = walk.manner.blockLevels;
    return levels == 0 || taken.levels < levels / 2 ? 0 : op.chain / levels + 1;
  }

  /// Makes a checkpoint of a value that a later block reads. One of the first block is as easily
  /// read from the leaves.
  static void cutIfDue(Walk &walk, Pending &taken, unsigned block) {
    if (block <= 1 || taken.readIn <= block || taken.reach.front().empty() ||
        !isSecret(taken.value))
      return;
    walk.terms += countTerms(taken.reach.front());
    walk.checkpoints.add(taken.value, taken.reach);
  }

  /// Takes the op that gives a waiting value into the sum, so that its operands wait instead; or
  /// returns false if step 3 stops here.
  bool absorb(Walk &walk, Pending &taken) {
    Operation *op = taken.value.getDefiningOp();
    const auto found = facts.find(op);
    if (found == facts.end() || op == walk.manner.spared)
      return false;
    const Facts &known = found->second;
    const bool isRoot = op == walk.root;
    const bool ownsAllUses = isRoot || !taken.value.hasNUsesOrMore(taken.uses + 1);
    const auto isWorthIt = [&](ArrayRef<LinearMap> maps) { return isWorthCopying(known, maps); };
    if ((!isRoot && isPlainPublicSum(taken.value, known)) ||
        (!ownsAllUses && llvm::none_of(taken.reach, isWorthIt)))
      return false;
    const unsigned ownBlock = blockOf(walk, taken, known);
    cutIfDue(walk, taken, ownBlock);
    auto pushed = pushThrough(taken.reach, known, isRoot ? INT64_MAX : limitFor(walk, taken, known),
                              arithmetic);
    if (!pushed)
      return false;

    for (auto [source, reach] : llvm::zip(known.sources, *pushed)) {
      Pending &pending = walk.waiting[positionOf(source)];
      pending.value = source;
      pending.uses += ownsAllUses ? 1 : 0;
      pending.levels = std::max(pending.levels, taken.levels + known.depth);
      pending.readIn = std::max(pending.readIn, reach.front().empty() ? 0 : ownBlock);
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

  /// Whether `value` is a long stack, and no long chain waits beside it.
  bool isOnlyWayBack(const Walk &walk, Value value) const {
    return isLongStack(value.getDefiningOp()) &&
           llvm::none_of(llvm::make_second_range(walk.waiting), [&](const Pending &other) {
             const auto found = facts.find(other.value.getDefiningOp());
             return found != facts.end() && found->second.chain >= longStack;
           });
  }

  /// Gives nothing if a weight overflows.
  std::optional<Walk> walkFrom(Operation *root, Manner manner) {
    const Value result = root->getResult(0);
    Walk walk{.root = root, .manner = manner, .largest = root};
    ParkedErrors parked;
    walk.waiting[positionOf(result)] = {
        result, Reach(1, {LinearMap::scaling(shapeOf(result), shapeOf(result))})};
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
      // Parking needs the stack's own weights, so it must be a root.
      if (parked.isParking() && parked.stack != root) {
        manner.spared = parked.stack;
        return walkFrom(root, manner);
      }
      if (manner.mayPark && !manner.spared && !parked.stack && isOnlyWayBack(walk, taken.value))
        parked = ParkedErrors(taken.value.getDefiningOp<GatherOp>());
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
    if (failed(requireOutputs(getOperation())))
      return signalPassFailure();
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
