// Writes products as contracts, and balances their chains.
//
// A chain is a tree of elementwise products, each used only by the next. Its secret factors are
// multiplied as in Huffman's code, the two shallowest first, which gives the least depth. Its
// public factors are multiplied in the clear, and their product goes where it costs least: into a
// linear op before or after the chain that spends a level anyway, or else into the shallowest
// factor. A chain is left as the user wrote it unless this makes it shallower.
//
// As it is written, 0.5 * a * b * c takes three levels. As (0.5 a) (b c) it takes two.

#include "passes/analysis/Depth.h"
#include "passes/fhe/Passes.h"
#include "passes/fhe/Simplify.h"

#include <map>

using namespace mlir;

namespace ringsmith::fhe {

#define GEN_PASS_DEF_FORMPRODUCTS
#include "passes/fhe/Passes.h.inc"

namespace {

/// An operand of a product, and the axis of the product that each of its axes is.
struct Factor {
  Value value;
  Axes labels;
};

bool isElementwise(Operation *op) {
  auto contract = dyn_cast_or_null<ContractOp>(op);
  return contract && contract.isElementwise();
}

/// The levels that a value has spent. It is `open` if the last went to a linear op, which can take
/// in more constants at no cost.
struct Depth {
  int64_t levels = 0;
  bool open = false;

  Depth scaled() const { return {open ? levels : levels + 1, true}; }
};

bool isFraction(Value value) {
  const std::optional<Numbers> numbers = constantOf(value);
  return numbers && !numbers->areWhole();
}

/// Whether `value` soon meets fractions, into which more could go.
bool isScaledLater(Value value) {
  // With no limit, each term of a long sum would follow that to its end.
  constexpr int mostSteps = 4;
  for (int steps = 0; steps < mostSteps && value.hasOneUse(); ++steps) {
    Operation *user = *value.user_begin();
    if (isa<ApproximateOp>(user) ||
        (isa<ContractOp>(user) && llvm::any_of(user->getOperands(), isFraction)))
      return true;
    if (!isLinear(user))
      break;
    value = user->getResult(0);
  }
  return false;
}

class Balancer {
public:
  void run(rs::CircuitOp circuit) {
    for (Operation &op : llvm::make_early_inc_range(*circuit.getBody())) {
      if (op.getNumResults() == 0 || !isSecret(op.getResult(0)))
        continue;
      const Value result = op.getResult(0);
      const Depth depth = depthAfter(&op);
      for (const Value each : op.getResults())
        depths[each] = depth;
      if (isElementwise(&op) && !(isLink(result) && isElementwise(*result.user_begin())))
        balance(cast<ContractOp>(op));
    }
  }

private:
  /// Whether a chain goes on through `value`. A square is kept whole: its range is tighter.
  static bool isLink(Value value) {
    Operation *op = value.getDefiningOp();
    return isSecret(value) && value.hasOneUse() && isElementwise(op) &&
           op->getOperand(0) != op->getOperand(1);
  }

  Depth operandDepth(Value value) const {
    const Depth depth = depths.lookup(value);
    return {depth.levels, depth.open && value.hasOneUse()};
  }

  Depth depthAfter(Operation *op) const {
    if (isa<InputOp>(op))
      return {};
    Depth deepest{0, true};
    for (const Value operand : rs::readsOf(op)) {
      const Depth depth = operandDepth(operand);
      if (isSecret(operand) &&
          std::pair(depth.levels, !depth.open) > std::pair(deepest.levels, !deepest.open))
        deepest = depth;
    }
    if (isLinear(op))
      return depthOf(op) > 0 ? deepest.scaled() : deepest;
    return {deepest.levels + depthOf(op), isa<ApproximateOp>(op)};
  }

  static SmallVector<Factor> factorsOf(ContractOp root) {
    SmallVector<Factor> factors;
    SmallVector<Factor> stack{{root, labelsFrom(0, shapeOf(root).size())}};
    while (!stack.empty()) {
      const Factor factor = stack.pop_back_val();
      if (factor.value != root && !isLink(factor.value)) {
        factors.push_back(factor);
        continue;
      }
      auto link = factor.value.getDefiningOp<ContractOp>();
      const auto rename = [&](int64_t label) { return factor.labels[label]; };
      stack.push_back({link.getRhs(), llvm::map_to_vector<4>(link.getRhsLabels(), rename)});
      stack.push_back({link.getLhs(), llvm::map_to_vector<4>(link.getLhsLabels(), rename)});
    }
    return factors;
  }

  /// The product of `a` and `b`, whose axes are in the order of their labels.
  static Factor multiply(Builder &builder, const Factor &a, const Factor &b) {
    Axes labels = a.labels;
    llvm::append_range(labels, b.labels);
    llvm::sort(labels);
    labels.erase(llvm::unique(labels), labels.end());
    const auto rename = [&](int64_t label) -> int64_t {
      return llvm::find(labels, label) - labels.begin();
    };
    return {builder.contract(a.value, llvm::map_to_vector<4>(a.labels, rename), b.value,
                             llvm::map_to_vector<4>(b.labels, rename), std::ssize(labels)),
            labels};
  }

  /// Huffman's tree on `queue`, which is keyed by depth. Among equals, the first half meets the
  /// second: for the elements of one array, that takes one rotation.
  template <typename T, typename Multiply>
  static std::pair<int64_t, T> reduce(std::multimap<int64_t, T> queue, const Multiply &multiply) {
    while (queue.size() > 1) {
      const int64_t depth = std::next(queue.begin())->first;
      SmallVector<T> equals;
      while (!queue.empty() && queue.begin()->first <= depth)
        equals.push_back(std::move(queue.extract(queue.begin()).mapped()));
      const size_t half = equals.size() / 2;
      for (size_t i = 0; i < half; ++i)
        queue.emplace(depth + 1, multiply(equals[i], equals[half + i]));
      if (equals.size() % 2 == 1)
        queue.emplace(depth, equals.back());
    }
    return *queue.begin();
  }

  /// The factors of a chain, and the two places where the product of the public ones may go.
  struct Chain {
    SmallVector<Factor> secrets, publics;
    bool hasOnlyConstants = true;
    /// The secret factor that takes it if it goes *inside* the tree, and the levels that this
    /// costs.
    size_t taker = 0;
    int levelsOfTaking = 0;
  };

  Chain chainOf(ContractOp root) const {
    Chain chain;
    for (const Factor &factor : factorsOf(root))
      (isSecret(factor.value) ? chain.secrets : chain.publics).push_back(factor);
    chain.hasOnlyConstants =
        llvm::all_of(chain.publics, [](const Factor &f) { return constantOf(f.value); });
    const auto costOfTaking = [&](const Factor &factor) {
      const Depth depth = operandDepth(factor.value);
      return std::pair(chain.hasOnlyConstants && depth.open ? 0 : 1, depth.levels);
    };
    const Factor *taker = std::ranges::min_element(chain.secrets, {}, costOfTaking);
    chain.taker = taker - chain.secrets.begin();
    chain.levelsOfTaking = costOfTaking(*taker).first;
    return chain;
  }

  /// Those of secret factor `number`.
  int64_t levelsOf(const Chain &chain, size_t number, bool inside) const {
    return depths.lookup(chain.secrets[number].value).levels +
           (inside && number == chain.taker ? chain.levelsOfTaking : 0);
  }

  Depth depthOfTree(const Chain &chain, bool inside) const {
    std::multimap<int64_t, int> queue;
    for (const size_t number : llvm::seq(chain.secrets.size()))
      queue.emplace(levelsOf(chain, number, inside), 0);
    const int64_t levels = reduce(queue, [](int, int) { return 0; }).first;
    const bool isFree = chain.hasOnlyConstants && llvm::none_of(chain.publics, [](const Factor &f) {
                          return isFraction(f.value);
                        });
    return inside || isFree ? Depth{levels, false} : Depth{levels + 1, chain.hasOnlyConstants};
  }

  Value buildTree(Builder builder, const Chain &chain, bool inside) const {
    const auto times = [&](const Factor &a, const Factor &b) { return multiply(builder, a, b); };
    std::optional<Factor> scale;
    for (const Factor &factor : chain.publics)
      scale = scale ? times(*scale, factor) : factor;
    std::multimap<int64_t, Factor> queue;
    for (auto [number, factor] : llvm::enumerate(chain.secrets))
      queue.emplace(levelsOf(chain, number, inside),
                    inside && number == chain.taker ? times(factor, *scale) : factor);
    const Factor product = reduce(std::move(queue), times).second;
    return (scale && !inside ? times(product, *scale) : product).value;
  }

  void balance(ContractOp root) {
    const Chain chain = chainOf(root);
    if (chain.secrets.size() + chain.publics.size() < 3)
      return;
    const bool later = isScaledLater(root);
    const auto cost = [&](Depth depth) { return later ? depth.scaled().levels : depth.levels; };
    const Depth within = depthOfTree(chain, /*inside=*/true);
    const Depth without = depthOfTree(chain, /*inside=*/false);
    const bool inside = cost(within) < cost(without);
    const Depth best = inside ? within : without;
    if (cost(best) >= cost(depths[root]))
      return;
    const Value product = buildTree(Builder(root), chain, inside);
    root.replaceAllUsesWith(product);
    depths[product] = best;
  }

  DenseMap<Value, Depth> depths;
};

struct FormProductsPass : impl::FormProductsBase<FormProductsPass> {
  void runOnOperation() override {
    simplify(getOperation());
    tidy(getOperation());
    Balancer().run(getOperation());
    tidy(getOperation());
  }
};

} // namespace
} // namespace ringsmith::fhe
