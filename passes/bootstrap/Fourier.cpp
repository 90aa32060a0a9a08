// With n slots, and z a root of unity of order 4n, slot p of a plaintext is
//
//   sum over k < n of (m_k + i m_(n+k)) z^(5^p k)
//
// where the m are its coefficients. That matrix takes log n layers of butterflies, once the k have
// their bits reversed. A bootstrap treats all coefficients alike and then comes back, so it need
// not undo the reversal.
//
// The butterfly of bit b takes slot q to the two slots p that differ from it at most in that bit.
// Its weight is 1 if q has a 0 there, and otherwise z^(5^p n / 2^(b+1)). A stage is some layers
// together. For bits 5 to 9 it moves slots by 32 j, with j from -31 to 31, and so has 63 diagonals.
// With j = 8 g + b they take 7 baby steps b and 7 giant steps g.

#include "passes/bootstrap/Fourier.h"

#include "passes/bootstrap/Passes.h"
#include "passes/layout/SlotBuilder.h"
#include "runtime/encoding/SlotTransform.h"

using namespace mlir;

namespace ringsmith::bootstrap {

#define GEN_PASS_DEF_EXPANDFOURIER
#include "passes/bootstrap/Passes.h.inc"

namespace {

/// One more bit doubles a stage's diagonals, and one fewer soon takes another level. With 5, the
/// 2^15 slots of N = 2^16 take three stages.
constexpr unsigned mostBitsOfStage = 5;

/// How many slots a diagonal moves in each of its steps.
struct Move {
  int32_t giant, baby;
};

std::vector<Move> movesOf(unsigned slotBits, Stage stage) {
  const unsigned bits = stage.high - stage.low;
  const int32_t radix = 1 << bits, stride = 1 << stage.low, babies = 1 << (bits / 2 + 1);
  // At the top, a move by j - radix is one by j.
  std::vector<Move> moves;
  for (int32_t j = stage.high == slotBits ? 0 : 1 - radix; j < radix; ++j)
    moves.push_back({(j & -babies) * stride, (j & (babies - 1)) * stride});
  return moves;
}

std::vector<Move> movesOf(rlwe::FourierOp op) {
  return movesOf(op.getSlotBits(), {op.getLow(), op.getHigh()});
}

class Butterflies {
public:
  explicit Butterflies(rlwe::FourierOp op)
      : low(op.getLow()), high(op.getHigh()), slots(1U << op.getSlotBits()),
        roots(op.getSlotBits()), powersOfFive{1} {
    while (powersOfFive.size() < slots)
      powersOfFive.push_back(5 * powersOfFive.back() % (4 * slots));
  }

  /// The weight of slot `from` in slot `to`. Both are taken modulo the number of slots.
  std::complex<double> weight(uint32_t to, uint32_t from) const {
    if ((to ^ from) % slots >> high != 0)
      return 0;
    uint32_t exponent = 0;
    for (unsigned bit = low; bit < high; ++bit)
      exponent += (from >> bit & 1) * (slots >> (bit + 1));
    return roots.rootPower(exponent * powersOfFive[to % slots] % (4 * slots)).value;
  }

private:
  unsigned low, high;
  uint32_t slots;
  ComplexArithmetic roots;
  std::vector<uint32_t> powersOfFive;
};

/// A diagonal meets the slots after the baby step, and before the giant step.
Value spellOut(rlwe::FourierOp op, const layout::SlotContext &shared) {
  const Butterflies butterflies(op);
  const std::vector<Move> moves = movesOf(op);
  const double size = op.getBoundsAttr()[0];
  const auto fill = [&](layout::Patterns::Set set) {
    for (auto [number, move] : llvm::enumerate(moves))
      for (uint32_t slot = 0; slot < op.getPeriod(); ++slot) {
        const uint32_t to = slot - move.giant, from = slot + move.baby;
        set(number, slot,
            size * (op.getInverse() ? std::conj(butterflies.weight(from, to))
                                    : butterflies.weight(to, from)));
      }
  };
  return layout::SlotBuilder(op.getLoc(), OpBuilder(op), shared)
      .encode({.span = layout::BitField::covering(op.getPeriod() - 1),
               .bounds = op.getBounds()->vec(),
               .entries = moves.size() * op.getPeriod(),
               .isComplex = true,
               .fill = fill});
}

struct ExpandFourier : impl::ExpandFourierBase<ExpandFourier> {
  void runOnOperation() override {
    for (rlwe::FourierOp op : rs::opsOf<rlwe::FourierOp>(getOperation())) {
      op.replaceAllUsesWith(spellOut(op, {getOperation(), /*sketch=*/false}));
      op.erase();
    }
  }
};

} // namespace

SmallVector<Stage> stagesOf(unsigned slotBits) {
  const unsigned count = llvm::divideCeil(slotBits, mostBitsOfStage);
  return llvm::map_to_vector(llvm::seq(count), [&](unsigned stage) {
    return Stage{slotBits * stage / count, slotBits * (stage + 1) / count};
  });
}

rlwe::FourierOp buildDiagonals(ImplicitLocOpBuilder &builder, unsigned slotBits, Stage stage,
                               bool inverse, double norm) {
  const std::vector<double> bounds(movesOf(slotBits, stage).size(),
                                   norm / std::sqrt(1 << (stage.high - stage.low)));
  return rlwe::FourierOp::create(builder, builder.getType<rlwe::PlaintextType>(std::ssize(bounds)),
                                 slotBits, stage.low, stage.high, inverse, norm,
                                 builder.getDenseF64ArrayAttr(bounds));
}

Value buildTransform(ImplicitLocOpBuilder &builder, Value input, rlwe::FourierOp diagonals) {
  const layout::Slots slots(rs::circuitOf(diagonals).getRingAttr());
  // Slots repeat, so a move may be taken modulo their number.
  const auto galoisOf = [&](int32_t move) {
    return slots.galois(move & ((1 << diagonals.getSlotBits()) - 1));
  };
  std::vector<int32_t> rows, giants, babies, numbers;
  for (auto [number, move] : llvm::enumerate(movesOf(diagonals)))
    for (int32_t row = 0; row < rlwe::batchOf(input); ++row) {
      rows.push_back(row);
      giants.push_back(galoisOf(move.giant));
      babies.push_back(galoisOf(move.baby));
      numbers.push_back(static_cast<int32_t>(number));
    }
  return rlwe::LinearTransformOp::create(builder, input.getType(), input, diagonals.getResult(),
                                         rows, giants, std::vector<int32_t>(rows.size()), rows,
                                         babies, numbers, builder.getDenseI64ArrayAttr({}),
                                         ArrayRef(1.0), diagonals.getNormAttr(), nullptr);
}

} // namespace ringsmith::bootstrap
