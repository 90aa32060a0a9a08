#include "passes/analysis/ErrorAnalysis.h"

#include "passes/analysis/Recurrence.h"

using namespace mlir;

namespace ringsmith {

using rs::Amounts;

ErrorAnalysis::ErrorAnalysis(const ErrorModel &model, rs::CircuitOp circuit) : model(model) {
  for (Operation &op : *circuit.getBody())
    visit(&op);
}

long double ErrorAnalysis::worst(Value value) const {
  return errors.contains(value) ? *llvm::max_element(errors.at(value)) : 0;
}

//===------------------------------------------------------------------------------------------===//
// Forward
//===------------------------------------------------------------------------------------------===//

void ErrorAnalysis::visit(Operation *op) {
  if (auto loop = dyn_cast<rs::RepeatOp>(op))
    return visit(loop);
  for (Region &region : op->getRegions()) {
    for (const Value argument : region.getArguments())
      visit(argument);
    for (Operation &inner : region.getOps())
      visit(&inner);
  }
  for (const Value result : op->getResults())
    visit(result);
}

void ErrorAnalysis::visit(Value value) {
  if (!factors)
    if (std::optional<rs::ErrorTerms> terms = model.describe(value, errors))
      nodes[value] = {std::move(*terms), {}};
  if (const auto node = nodes.find(value); node != nodes.end())
    errors[value] = evaluate(node->second);
}

Amounts ErrorAnalysis::evaluate(Node &node) const {
  const rs::ErrorTerms &terms = node.terms;
  Amounts rows(terms.rows);
  const auto operands = llvm::map_to_vector(terms.operands.keys(),
                                            [&](Value value) { return errors.at(value).data(); });
  for (const rs::ErrorTerms::Gain &gain : terms.gains)
    rows[gain.row] += gain.factor * operands[gain.operand][gain.cell];
  for (const auto &[account, amounts] : terms.sources) {
    const long double factor = factors && factors->contains(account) ? factors->at(account) : 1;
    for (auto [row, amount] : llvm::zip(rows, amounts))
      row += factor * amount;
  }
  // An overflow may have left inf * 0 behind.
  for (long double &row : rows)
    row = std::isnan(row) ? INFINITY : row;
  if (terms.cellOf.empty())
    return rows;

  Amounts cells(terms.cells);
  for (auto [row, cell] : llvm::zip(rows, terms.cellOf))
    cells[cell] = std::max(cells[cell], row);
  node.rows = std::move(rows);
  return cells;
}

Amounts ErrorAnalysis::copy(Value from, Value to) const {
  Node node{model.describeCopy(from, to, errors), {}};
  return evaluate(node);
}

void ErrorAnalysis::visit(rs::RepeatOp loop) {
  const auto copyAll = [&](ValueRange from, ValueRange to) {
    StateBounds copies;
    for (auto [source, target] : llvm::zip(from, to))
      copies.push_back(copy(source, target));
    return copies;
  };
  const auto round = [&](const StateBounds &bounds, bool /*isGuess*/) -> FailureOr<StateBounds> {
    for (auto [state, amounts] : llvm::zip(loop.getStates(), bounds))
      errors[state] = amounts;
    for (Operation &op : *loop.getBody())
      visit(&op);
    return copyAll(loop.getNexts(), loop.getStates());
  };
  (void)boundRounds(loop, copyAll(loop.getFirsts(), loop.getStates()), round);
  for (auto [next, result] : llvm::zip(loop.getNexts(), loop.getResults()))
    errors[result] = copy(next, result);
}

void ErrorAnalysis::rescale(rs::CircuitOp circuit, const Ledger &given) {
  factors = &given;
  for (Operation &op : *circuit.getBody())
    visit(&op);
  factors = nullptr;
}

//===------------------------------------------------------------------------------------------===//
// Backward
//===------------------------------------------------------------------------------------------===//

void ErrorAnalysis::retrace(const Node &node, const Amounts &own, rs::Errors &weights,
                            Ledger &ledger) const {
  const rs::ErrorTerms &terms = node.terms;
  if (own.empty())
    return;
  // The rows of one cell share its weight by their errors.
  Amounts rows = own;
  if (!terms.cellOf.empty()) {
    constexpr long double least = std::numeric_limits<long double>::min();
    Amounts totals(terms.cells);
    for (auto [row, cell] : llvm::zip(node.rows, terms.cellOf))
      totals[cell] += row + least;
    rows.clear();
    for (auto [row, cell] : llvm::zip(node.rows, terms.cellOf))
      rows.push_back(own[cell] * ((row + least) / totals[cell]));
  }

  for (const Value operand : terms.operands.keys())
    weights[operand].resize(errors.at(operand).size());
  const auto operands = llvm::map_to_vector(terms.operands.keys(),
                                            [&](Value value) { return weights[value].data(); });
  for (const rs::ErrorTerms::Gain &gain : terms.gains)
    operands[gain.operand][gain.cell] += gain.factor * rows[gain.row];
  for (const auto &[account, amounts] : terms.sources)
    ledger[account] += std::inner_product(rows.begin(), rows.end(), amounts.begin(), 0.0L);
}

void ErrorAnalysis::retrace(Block &block, rs::Errors &weights, Ledger &ledger) const {
  const auto retraceAll = [&](ValueRange values) {
    for (const Value value : values)
      if (const auto node = nodes.find(value); node != nodes.end())
        retrace(node->second, weights.lookup(value), weights, ledger);
  };
  for (Operation &op : llvm::reverse(block)) {
    if (auto loop = dyn_cast<rs::RepeatOp>(op)) {
      retrace(loop, weights, ledger);
      continue;
    }
    retraceAll(op.getResults());
    for (Region &region : op.getRegions())
      for (Block &body : region)
        retrace(body, weights, ledger);
  }
  retraceAll(block.getArguments());
}

// With T the way back through one round, and g the results' weights, all rounds together weigh what
// they yield by s = g + T g + T^2 g + ..., which is the recurrence s <- g + T s.
void ErrorAnalysis::retrace(rs::RepeatOp loop, rs::Errors &weights, Ledger &ledger) const {
  const auto retraceCopies = [&](ValueRange from, const StateBounds &own, rs::Errors &into) {
    Ledger none;
    for (auto [source, state, amounts] : llvm::zip(from, loop.getStates(), own)) {
      Node node{model.describeCopy(source, state, errors), {}};
      evaluate(node);
      retrace(node, amounts, into, none);
    }
  };
  const auto weightsOf = [&](ValueRange values, const rs::Errors &known) {
    StateBounds found;
    for (auto [value, state] : llvm::zip(values, loop.getStates()))
      found.emplace_back(known.lookup(value)).resize(errors.at(state).size());
    return found;
  };
  const StateBounds last = weightsOf(loop.getResults(), weights);
  const auto backThroughRound = [&](const StateBounds &total, rs::Errors &into, Ledger &accounts) {
    retraceCopies(loop.getNexts(), total, into);
    retrace(*loop.getBody(), into, accounts);
    StateBounds next = weightsOf(loop.getStates(), into);
    for (auto [sums, own] : llvm::zip(next, last))
      for (auto [sum, weight] : llvm::zip(sums, own))
        sum += weight;
    return next;
  };
  const StateBounds total = *boundRounds(loop, last, [&](const StateBounds &sums, bool) {
    rs::Errors scratch;
    Ledger ignored;
    return FailureOr<StateBounds>(backThroughRound(sums, scratch, ignored));
  });

  // What one more round would add to the total is the weight of the first state.
  StateBounds first = backThroughRound(total, weights, ledger);
  for (auto [sums, own] : llvm::zip(first, total))
    for (auto [sum, weight] : llvm::zip(sums, own))
      sum = std::max(sum - weight, 0.0L);
  retraceCopies(loop.getFirsts(), first, weights);
}

Ledger ErrorAnalysis::contributions(rs::CircuitOp circuit, rs::Errors weights) const {
  Ledger ledger;
  retrace(*circuit.getBody(), weights, ledger);
  return ledger;
}

//===------------------------------------------------------------------------------------------===//
// Sharing a tolerance
//===------------------------------------------------------------------------------------------===//

namespace {

/// The cells of one tolerance, while it is shared.
struct Budget {
  Value value;
  /// What the accounts that have no portion spend, and what they leave to the others.
  Amounts spent, room;
  /// How much each cell counts when all are weighed into one.
  Amounts attention;
};

/// Each cell's attention for each unit of its room.
rs::Errors weightsOf(ArrayRef<Budget> budgets) {
  rs::Errors weights;
  for (const Budget &budget : budgets) {
    Amounts &own = weights[budget.value];
    own.resize(budget.room.size());
    for (auto [weight, attention, room] : llvm::zip(own, budget.attention, budget.room))
      weight += attention / room;
  }
  return weights;
}

} // namespace

// Halving an error costs about one bit or a few degrees wherever it arises, so the best factors
// have the largest product. For one cell, each account then takes its portion: if two add 10 and 1
// to a cell that allows 2, they get the factors 0.1 and 1. Several cells are weighed into one, and
// those that come out fullest gain weight in the next round (Cover's algorithm).
Ledger ErrorAnalysis::share(rs::CircuitOp circuit, ArrayRef<Tolerance> tolerances,
                            const Ledger &portions) {
  // The weights settle to a fraction of a bit in this many rounds.
  constexpr int rounds = 4;
  constexpr long double nearEnough = 1.1;
  // If the other accounts take more than the rest, the caller's own check will fail.
  constexpr long double leastRoom = 0.1;
  Ledger factors;
  for (const rs::Account account : llvm::make_first_range(portions))
    factors[account] = 0;
  std::vector<Budget> budgets;
  rescale(circuit, factors);
  for (const auto &[value, allowed] : tolerances) {
    // A value with no error of its own counts as having one of 0.
    errors[value].resize(allowed.size());
    Budget &budget = budgets.emplace_back(
        value, errors.at(value), allowed,
        Amounts(allowed.size(), 1.0L / static_cast<long double>(allowed.size())));
    for (auto [room, spent] : llvm::zip(budget.room, budget.spent))
      room = std::max(room - spent, leastRoom * room);
  }
  rescale(circuit, {});

  for (int round = 0; round < rounds; ++round) {
    Ledger added = contributions(circuit, weightsOf(budgets));
    for (const auto &[account, portion] : portions)
      factors[account] = added[account] > 0 ? portion / added[account] : 0;

    rescale(circuit, factors);
    long double fullest = 0, before = 0, after = 0;
    for (Budget &budget : budgets)
      for (auto [attention, error, spent, room] :
           llvm::zip(budget.attention, errors.at(budget.value), budget.spent, budget.room)) {
        const long double fullness = (error - spent) / room;
        fullest = std::max(fullest, fullness);
        before += attention;
        attention *= fullness;
        after += attention;
      }
    for (auto &[account, factor] : factors)
      factor = added[account] > 0 ? factor / fullest : INFINITY;
    // No weights could do more than bring the fullest cell down to their mean.
    if (fullest <= nearEnough * after / before)
      break;
  }
  return factors;
}

} // namespace ringsmith
