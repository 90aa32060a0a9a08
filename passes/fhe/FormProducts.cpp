// Writes products as contracts, and balances their chains.
//
// A chain is a tree of elementwise products, each used only by the next. Its secret factors are
// multiplied as in Huffman's code, the two shallowest first, which gives the least depth. Its
// public factors are multiplied in the clear, and their product goes where it costs least: into a
// linear op before or after the chain that spends a level anyway, or else into the shallowest
// factor. A chain is left as the user wrote it unless this makes it shallower.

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
  for (int steps = 0; steps < 4 && value.hasOneUse(); ++steps) {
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

  void balance(ContractOp root) {
    SmallVector<Factor> secrets, publics;
    for (const Factor &factor : factorsOf(root))
      (isSecret(factor.value) ? secrets : publics).push_back(factor);
    if (secrets.size() + publics.size() < 3)
      return;
    const bool constant =
        llvm::all_of(publics, [](const Factor &f) { return constantOf(f.value); });
    const bool free =
        constant && llvm::none_of(publics, [](const Factor &f) { return isFraction(f.value); });

    // The factor that would take the public ones, and the depth with them inside or outside.
    const auto costOfTaking = [&](const Factor &factor) {
      const Depth depth = operandDepth(factor.value);
      return std::pair(constant && depth.open ? 0 : 1, depth.levels);
    };
    Factor &taker = *llvm::min_element(secrets, [&](const Factor &a, const Factor &b) {
      return costOfTaking(a) < costOfTaking(b);
    });
    const auto levelsOf = [&](const Factor &factor, bool inside) {
      return depths.lookup(factor.value).levels +
             (inside && &factor == &taker ? costOfTaking(factor).first : 0);
    };
    const auto treeDepth = [&](bool inside) {
      std::multimap<int64_t, int> queue;
      for (const Factor &factor : secrets)
        queue.emplace(levelsOf(factor, inside), 0);
      return Depth{reduce(queue, [](int, int) { return 0; }).first, false};
    };
    const Depth within = treeDepth(true);
    Depth without = treeDepth(false);
    if (!free)
      without = {without.levels + 1, constant};
    const bool later = isScaledLater(root);
    const auto cost = [&](Depth depth) { return later ? depth.scaled().levels : depth.levels; };
    const bool inside = cost(within) < cost(without);
    const Depth best = inside ? within : without;
    if (cost(best) >= cost(depths[root]))
      return;

    Builder builder(root);
    const auto times = [&](const Factor &a, const Factor &b) { return multiply(builder, a, b); };
    std::optional<Factor> scale;
    for (const Factor &factor : publics)
      scale = scale ? times(*scale, factor) : factor;
    std::multimap<int64_t, Factor> queue;
    for (const Factor &factor : secrets)
      queue.emplace(levelsOf(factor, inside),
                    inside && &factor == &taker ? times(factor, *scale) : factor);
    Factor product = reduce(std::move(queue), times).second;
    if (scale && !inside)
      product = times(product, *scale);
    root.replaceAllUsesWith(product.value);
    depths[product.value] = best;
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
