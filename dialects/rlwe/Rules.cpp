#include "dialects/rlwe/Rules.h"

using namespace mlir;

namespace ringsmith::rlwe {

const KeyUse &Rules::useOf(KeySwitchOpInterface op) const {
  const auto [entry, isNew] = uses.try_emplace(op);
  if (isNew)
    entry->second = op.getKeyUse();
  return entry->second;
}

// (a + e)(b + f) - ab = (b + f/2) e + (a + e/2) f
Effect Rules::product(DotOp /*op*/, Noise lhs, Noise rhs) const {
  return {rhs.magnitude + rhs.error / 2, lhs.magnitude + lhs.error / 2};
}

rs::Work workOf(Block &block, const Rules &rules) {
  rs::Work work = rules.noWork();
  for (Operation &op : block) {
    if (auto loop = dyn_cast<rs::RepeatOp>(op)) {
      rs::Work round = workOf(*loop.getBody(), rules);
      // A round stores the next state, and then copies it.
      round.launch(2);
      for (const Value state : loop.getStates())
        round.sum(rules.rowsOf(typeOf(state)), rules.rowsOf(typeOf(state)));
      work.add(round, 1, static_cast<double>(loop.getCount()));
    } else if (auto procedure = dyn_cast<rs::ProcedureOp>(op)) {
      work.add(workOf(*procedure.getBody(), rules), 1, rs::callsOf(procedure));
    } else if (auto own = dyn_cast<CiphertextOpInterface>(op)) {
      own.addWork(work, rules);
    }
  }
  return work;
}

} // namespace ringsmith::rlwe
