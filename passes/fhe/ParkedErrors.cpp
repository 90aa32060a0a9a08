#include "passes/fhe/ParkedErrors.h"

#include "dialects/fhe/Views.h"

using namespace mlir;

namespace ringsmith::fhe {
namespace {

/// Without cancellation an error grows by 2^-53 of its weight in a step, and so stays under this
/// share for 100,000 steps.
constexpr double suspectShare = 0x1p-36;
/// Stays in place of a parked error, so that its term is never dropped as an exact zero.
constexpr double trace = 0x1p-200;

double boundOn(const Term &term) { return static_cast<double>(std::abs(term.weight)) + term.error; }

double largestWeight(const LinearMap &map) {
  double largest = 0;
  for (const Term &term : map.terms)
    largest = std::max(largest, boundOn(term));
  return largest;
}

bool hasSuspectError(const LinearMap &map) {
  const double allowed = suspectShare * largestWeight(map);
  return llvm::any_of(map.terms, [&](const Term &term) { return term.error > allowed; });
}

/// For each value, a bound on the weight with which any of its elements enters a row.
DenseMap<Value, double> largestWeights(ArrayRef<std::vector<Piece>> sums) {
  DenseMap<Value, double> largest;
  for (const std::vector<Piece> &pieces : sums)
    for (const auto &[value, map] : pieces)
      largest[value] += largestWeight(map);
  return largest;
}

void widen(LinearMap &map, double error) {
  for (Term &term : map.terms)
    term.error += error;
}

} // namespace

double RowSums::largest() const {
  double total = 0;
  for (const auto &[axes, rows] : sums)
    total += *llvm::max_element(llvm::make_second_range(rows));
  return total;
}

ParkedErrors::ParkedErrors(GatherOp stack) : stack(stack) {
  const LinearView view(stack);
  const DenseSet<int64_t> read(stack.getIndices().begin(), stack.getIndices().end());
  for (auto [input, side] : llvm::zip(stack.getInputs(), view.operands))
    if (llvm::all_of(llvm::seq(side.offset, side.offset + side.size),
                     [&](int64_t column) { return read.contains(column); }))
      copied.insert(input);
}

void ParkedErrors::park(Value value, Reach &reach) {
  if (!copied.contains(value))
    return;
  for (const std::vector<LinearMap> &maps : reach)
    hasGrown = hasGrown || llvm::any_of(maps, hasSuspectError);
  if (!hasGrown)
    return;
  for (auto [sum, maps] : llvm::enumerate(reach))
    for (LinearMap &map : maps)
      for (Term &term : map.terms)
        if (term.error > trace)
          (sum == 0 ? ofRoot : ofStacks).add(map, term, std::exchange(term.error, trace));
}

// For the root's sum, checkpoints are leaves like any other. For a checkpoint's, y[k] goes back to
// the leaves both within its block, with weights up to g, and through earlier checkpoints. If those
// have weights up to c, and a row reads s of them in all, then G <= g + s (c + D G).
bool ParkedErrors::settle(Sums &leaves, std::vector<std::vector<LinearMap>> &readers) const {
  if (!hasGrown)
    return true;
  const double inRoot = ofRoot.largest(), inStacks = ofStacks.largest();
  const DenseMap<Value, double> found = largestWeights(leaves.front());
  for (auto &[value, map] : leaves.front())
    widen(map, 2 * inRoot * found.at(value));

  RowSums reads;
  for (std::vector<LinearMap> &maps : readers) {
    const double largest = llvm::sum_of(llvm::map_range(maps, largestWeight));
    for (LinearMap &map : maps) {
      widen(map, 2 * inRoot * largest);
      for (const Term &term : map.terms)
        reads.add(map, term, boundOn(term));
    }
  }
  const double spread = reads.largest();
  const DenseMap<Value, double> inBlock = largestWeights(leaves.front()),
                                inCheckpoints = largestWeights(ArrayRef(leaves).drop_front());
  for (std::vector<Piece> &pieces : llvm::drop_begin(leaves))
    for (auto &[value, map] : pieces)
      widen(map, 2 * inStacks * (inBlock.lookup(value) + spread * inCheckpoints.at(value)));
  return inRoot < 0.5 && spread * inStacks < 0.5;
}

} // namespace ringsmith::fhe
