#include "passes/fhe/LinearFacts.h"

#include "passes/analysis/Depth.h"

using namespace mlir;

namespace ringsmith::fhe {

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

bool isLongStack(Operation *op) {
  return isa_and_present<GatherOp>(op) && op->getNumOperands() >= longStack;
}

/// Whether `value` is a small state that a long loop both stacks and goes on with.
static bool isStackedState(Value value) {
  return ShapedType::isStaticShape(shapeOf(value)) && sizeOf(shapeOf(value)) <= mostTermsOfScalar &&
         !value.hasOneUse() && llvm::any_of(value.getUsers(), isLongStack);
}

Facts factsOf(Operation *op, const DenseMap<Operation *, Facts> &facts,
              const Arithmetic &arithmetic) {
  Facts known;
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
  return known;
}

/// How many terms `outer` has after `op`, at least, unless they cancel: a row has as many as the
/// longest that it reads. That takes no products, but a pass over the op.
static int64_t leastTermsAfter(const LinearMap &outer, const Facts &op) {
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

std::optional<std::vector<Reach>> pushThrough(const Reach &reach, const Facts &op, int64_t limit,
                                              const Arithmetic &arithmetic) {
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

} // namespace ringsmith::fhe
