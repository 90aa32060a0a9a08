// Loops, calls and pools cut a block into runs. A value that outlives its run takes fixed rows, and
// gives them back after the last run that reads it. So a thousand bootstraps in a row take the
// memory of a few.

#include "passes/emit/FixedRows.h"

using namespace mlir;

namespace ringsmith::emit {
namespace {

class Allocator {
public:
  explicit Allocator(FixedRows &fixed) : fixed(fixed) {}

  /// Each block has rows of its own, since a procedure may run at any time.
  void visit(Block &block) {
    // A loop, a call or a pool reads its operands in one run, and gives its results in the next.
    DenseMap<Operation *, int> runs;
    int last = 0;
    for (Operation &op : block)
      runs[&op] =
          std::exchange(last, last + (isa<rs::RepeatOp, rs::CallOp, poly::PoolOp>(op) ? 1 : 0));
    // By size, and then by the first run that may write them.
    std::multimap<std::pair<int64_t, int>, Row> spare;

    for (Operation &op : block) {
      if (auto loop = dyn_cast<rs::RepeatOp>(op)) {
        visit(loop);
      } else if (auto procedure = dyn_cast<rs::ProcedureOp>(op)) {
        visit(procedure);
      } else if (isa<poly::OutputOp>(op)) {
        fixed.uses[&op.getOpOperand(0)] = reserve(op.getOperand(0));
      } else if (auto pool = dyn_cast<poly::PoolOp>(op)) {
        fixed.uses[&pool.getInputMutable()] = reserve(pool.getInput());
        fixed.values[pool] = reserve(pool);
      } else if (isa<poly::InputOp, poly::EncodeOp>(op)) {
        fixed.values[op.getResult(0)] = reserve(op.getResult(0));
      } else if (isa<poly::DomainOpInterface, rs::CallOp>(op) && !isa<poly::KeysOp>(op)) {
        const Value value = op.getResult(0);
        const int own = runs.at(&op) + (isa<rs::CallOp>(op) ? 1 : 0);
        int lastRead = own;
        // A loop's body runs between two runs, and counts as the later. A procedure may run to the
        // end.
        for (Operation *user : value.getUsers()) {
          Operation *holder = block.findAncestorOpInBlock(*user);
          const int run = isa<rs::ProcedureOp>(holder) ? last : runs.at(holder);
          lastRead = std::max(lastRead, run + (holder != user ? 1 : 0));
        }
        if (lastRead > own)
          fixed.values[value] = borrow(value, {own, lastRead}, spare);
      }
      if (auto call = dyn_cast<rs::CallOp>(op))
        for (auto [use, argument] :
             llvm::zip(call.getArgumentsMutable(), call.getCallee().getBody()->getArguments()))
          fixed.uses[&use] = fixed.values.at(argument);
    }
  }

private:
  Row reserve(Value value) {
    return std::exchange(fixed.count,
                         fixed.count + static_cast<Row>(poly::typeOf(value).getRows()));
  }

  /// Rows for `value`, from one run to another.
  Row borrow(Value value, std::pair<int, int> runs,
             std::multimap<std::pair<int64_t, int>, Row> &spare) {
    const int64_t size = poly::typeOf(value).getRows();
    const auto oldest = spare.lower_bound({size, 0});
    const bool isFree = oldest != spare.end() && oldest->first <= std::pair(size, runs.first);
    const Row first = isFree ? spare.extract(oldest).mapped() : reserve(value);
    spare.insert({{size, runs.second + 1}, first});
    return first;
  }

  void visit(rs::RepeatOp loop) {
    for (auto [first, state, next, result] :
         llvm::zip(loop->getOpOperands(), loop.getStates(), loop.getBody()->back().getOpOperands(),
                   loop.getResults())) {
      const Row rows = reserve(state);
      fixed.uses[&first] = fixed.values[state] = rows;
      fixed.values[result] = rows;
      fixed.uses[&next] = reserve(state);
    }
    visit(*loop.getBody());
  }

  void visit(rs::ProcedureOp procedure) {
    for (const Value argument : procedure.getBody()->getArguments())
      fixed.values[argument] = reserve(argument);
    OpOperand &result = procedure.getBody()->back().getOpOperand(0);
    fixed.uses[&result] = reserve(result.get());
    visit(*procedure.getBody());
  }

  FixedRows &fixed;
};

} // namespace

FixedRows::FixedRows(rs::CircuitOp circuit) {
  const rs::Setting setting(circuit);
  for (const SwitchingKey &key : setting.keys)
    keys[rs::attributeOf(circuit.getContext(), key)] = std::exchange(
        count, count + key.gadget.digitEnds.size() * setting.parts() * key.positions().size());
  Allocator(*this).visit(*circuit.getBody());
}

} // namespace ringsmith::emit
