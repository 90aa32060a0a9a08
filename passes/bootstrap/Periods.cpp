// An op's result has the longest period of its operands, and only a fold shortens that. If x has
// the period 8, then y = x + rotate(x, 2) has it too, but y + rotate(y, 4) adds up all slots that
// are 2 apart, and so has the period 2.

#include "passes/bootstrap/Periods.h"

#include "passes/layout/Slots.h"

using namespace mlir;

namespace ringsmith::bootstrap {
namespace {

struct Period {
  unsigned bits = 1;
  /// The lower slot bits that the value is folded over.
  uint32_t folded = 0;
};

class PeriodAnalysis {
public:
  explicit PeriodAnalysis(rs::CircuitOp circuit) : slots(circuit.getRingAttr()) {
    visit(*circuit.getBody());
  }

  DenseMap<Value, Period> periods;

private:
  void visit(Block &block) {
    for (Operation &op : block) {
      if (auto loop = dyn_cast<rs::RepeatOp>(op))
        visit(loop);
      else if (op.getNumResults() > 0 && rlwe::isCiphertext(op.getResult(0)))
        periods[op.getResult(0)] = periodOf(&op);
    }
  }

  /// The body is visited again until no state's period grows.
  void visit(rs::RepeatOp loop) {
    const auto raiseTo = [&](ValueRange values) {
      bool grows = false;
      for (auto [state, result, value] : llvm::zip(loop.getStates(), loop.getResults(), values)) {
        const unsigned before = bitsOf(state), bits = std::max(before, bitsOf(value));
        periods[state] = {bits};
        periods[result] = {bits};
        grows |= bits > before;
      }
      return grows;
    };
    raiseTo(loop.getFirsts());
    do
      visit(*loop.getBody());
    while (raiseTo(loop.getNexts()));
  }

  unsigned bitsOf(Value value) const {
    if (auto plain = value.getDefiningOp<rlwe::PlaintextOpInterface>())
      return llvm::Log2_32(plain.getPeriod());
    return periods.lookup(value).bits;
  }

  Period periodOf(Operation *op) const {
    if (auto input = dyn_cast<rlwe::InputOp>(op))
      return {static_cast<unsigned>(
          std::bit_width(slotMask(rs::layoutOf(input.getArray()).getAxes()) | 1))};
    if (auto rotate = dyn_cast<rlwe::RotateOp>(op))
      return periodOf(rotate);
    Period period;
    // The steps of a polynomial have plaintexts too.
    op->walk([&](Operation *step) {
      for (const Value operand : step->getOperands())
        period.bits = std::max(period.bits, bitsOf(operand));
    });
    return period;
  }

  Period periodOf(rlwe::RotateOp op) const {
    Period period = periods.lookup(op.getInput());
    const auto bits = llvm::seq(period.bits);
    const auto bit = llvm::find_if(bits, [&](unsigned own) { return folds(op, own); });
    period.folded = bit == bits.end() ? 0 : period.folded | 1U << *bit;
    while (period.bits > 1 && (period.folded >> (period.bits - 1) & 1) != 0)
      --period.bits;
    return period;
  }

  /// Whether `op` adds to each ciphertext its rotation by 2^bit, either way, and does no more.
  bool folds(rlwe::RotateOp op, unsigned bit) const {
    const int32_t forward = slots.galois(1U << bit),
                  backward = slots.galois(slots.negate(1U << bit));
    const auto isDue = [&](size_t k) {
      const int32_t galois = op.getGalois()[k];
      return std::cmp_equal(op.getRows()[k], k / 2) && std::cmp_equal(op.getColumns()[k], k / 2) &&
             (k % 2 == 0 ? galois == 1 : galois == forward || galois == backward);
    };
    return std::ssize(op.getRows()) == 2 * rlwe::batchOf(op) &&
           llvm::all_of(llvm::seq(op.getRows().size()), isDue);
  }

  layout::Slots slots;
};

} // namespace

DenseMap<Value, unsigned> periodBitsOf(rs::CircuitOp circuit) {
  DenseMap<Value, unsigned> bits;
  const PeriodAnalysis analysis(circuit);
  for (const auto &[value, period] : analysis.periods)
    bits[value] = period.bits;
  return bits;
}

unsigned slotBitsOf(rs::CircuitOp circuit) {
  unsigned most = 1;
  for (const auto &[value, bits] : periodBitsOf(circuit))
    most = std::max(most, bits);
  return most;
}

} // namespace ringsmith::bootstrap
