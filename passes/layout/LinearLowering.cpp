// Lowers any sparse linear map, between any two layouts.
//
// Carried axes lie alike on both sides, so the map is worked out for the active axes alone and then
// repeated. Slot bits that an operand uses and the result does not are *folded*: a term keeps its
// position along them, and they are summed at the end. Along the result's bits, a term moves from
// its operand's slot to its result's. Terms between the same two ciphertexts with the same move
// form a *diagonal*:
//
//   result = fold(sum over giant steps g of move_g(sum over baby steps b of d * move_b(operand)))
//
// where d is the diagonal of the move g + b, moved back by g. A diagonal whose weights are all
// equal is a scalar, and needs no plaintext.

#include "passes/layout/LinearLowering.h"

#include "dialects/fhe/Views.h"

#include <map>

using namespace mlir;

namespace ringsmith::layout {
namespace {

/// Past this many slots of diagonals in one op, another packing does better.
constexpr size_t maxPatternValues = size_t{1} << 25;

/// Where the active elements of an operand or of the result lie.
class Side {
public:
  Side(Value value, const fhe::LinearView::Side &axes)
      : packing(value), strides(packing.strides()), active(axes.active), carried(axes.carried) {
    for (const int64_t axis : active)
      mask |= packing.layout[axis].mask();
  }

  /// The ciphertext and the slot of an active element, with all carried indices 0.
  std::pair<int64_t, uint32_t> locate(int64_t element) const {
    int64_t ciphertext = 0;
    uint32_t slot = 0;
    for (const int64_t axis : llvm::reverse(active)) {
      const int64_t index = element % packing.shape[axis];
      element /= packing.shape[axis];
      ciphertext += packing.layout[axis].ciphertext(index) * strides[axis];
      slot |= packing.layout[axis].slot(index);
    }
    return {ciphertext, slot};
  }

  bool isPadding(int64_t ciphertext, uint32_t slot) const {
    return llvm::any_of(active, [&](int64_t axis) {
      const Placement placement = packing.layout[axis];
      const int64_t high = ciphertext / strides[axis] % placement.ciphertexts(packing.shape[axis]);
      const int64_t low = (slot & placement.mask()) >> placement.shift;
      return (high << placement.bits) + low >= packing.shape[axis];
    });
  }

  /// The ciphertexts at which the map starts again, one for each index of the carried axes. They
  /// are in the same order on every side.
  std::vector<int64_t> copies() const {
    Shape grid;
    std::vector<int64_t> steps, offsets;
    for (const int64_t axis : carried)
      if (axis >= 0) {
        grid.push_back(packing.layout[axis].ciphertexts(packing.shape[axis]));
        steps.push_back(strides[axis]);
      }
    forEachIndex(grid, [&](ArrayRef<int64_t> index) { offsets.push_back(offsetOf(index, steps)); });
    return offsets;
  }

  Packing packing;
  /// The slot bits of the active axes.
  uint32_t mask = 0;

private:
  std::vector<int64_t> strides;
  SmallVector<int64_t, 4> active, carried;
};

struct Term {
  size_t operand;
  int64_t out, in;
  uint32_t source, target, move;
  Weight weight;

  auto diagonal() const { return std::tie(operand, out, in, move); }
};

using Diagonal = ArrayRef<Term>;

/// What the diagonals with the same folded bits share.
struct Group {
  /// The slot bits over which their weights vary, and those of a move that its baby step takes.
  uint32_t varying, babyBits;
  /// How often their sum is afterwards added to a moved copy of itself.
  int doublings;
};

/// Numbers pairs of a ciphertext and a move, and repeats them for each copy of the map. If nothing
/// moves, the ciphertexts keep their own numbers and no op is needed.
class Steps {
public:
  explicit Steps(const Side &side) : copies(side.copies()), size(side.packing.ciphertexts()) {}

  void add(int64_t ciphertext, uint32_t move) {
    numbers.insert({{ciphertext, move}, numbers.size()});
    moves |= move != 0;
  }
  int64_t batch() const {
    return moves ? static_cast<int64_t>(numbers.size() * copies.size()) : size;
  }
  int64_t index(size_t copy, int64_t ciphertext, uint32_t move) const {
    return moves ? static_cast<int64_t>(copy * numbers.size() + numbers.at({ciphertext, move}))
                 : copies[copy] + ciphertext;
  }

  /// The rotations from ciphertexts to their steps, or back if `gathering`.
  Value rotate(SlotBuilder &builder, Value input, bool gathering) const {
    if (!moves)
      return input;
    std::vector<Rotation> terms;
    for (auto [copy, offset] : llvm::enumerate(copies))
      for (const auto &[ciphertext, move] : llvm::make_first_range(numbers)) {
        terms.push_back(
            {index(copy, ciphertext, move), offset + ciphertext, builder.slots.galois(move)});
        if (gathering)
          std::swap(terms.back().row, terms.back().column);
      }
    return builder.rotate(gathering ? size : batch(), input, terms);
  }

  const std::vector<int64_t> copies;

private:
  int64_t size;
  std::map<std::pair<int64_t, uint32_t>, size_t> numbers;
  bool moves = false;
};

class Lowering {
public:
  Lowering(SlotBuilder &builder, fhe::LinearOp op, ValueRange inputs)
      : builder(builder), slots(builder.slots), op(op), inputs(inputs), view(op),
        result(op, view.result), kept(slotMask(result.packing.layout)) {
    for (auto [input, axes] : llvm::zip(op.getInputs(), view.operands))
      operands.emplace_back(input, axes);
  }

  FailureOr<Value> run(bool repeat) {
    const int64_t batch = result.packing.ciphertexts();
    std::map<uint32_t, std::vector<Term>> groups = termsByFoldedBits();
    std::vector<Summand> parts;
    for (auto &[folded, terms] : groups) {
      FailureOr<Value> part = lowerGroup(terms, folded, repeat || groups.size() > 1);
      if (failed(part))
        return failure();
      for (int64_t row = 0; row < batch; ++row)
        parts.push_back({row, *part, row});
    }
    return builder.sum(batch, parts);
  }

private:
  std::map<uint32_t, std::vector<Term>> termsByFoldedBits() {
    const std::vector<long double> real = readWeights(op.getWeights());
    const ArrayRef<double> imaginary = op.getImaginary().value_or(ArrayRef<double>());
    std::map<uint32_t, std::vector<Term>> groups;
    for (auto [k, row, column] : llvm::enumerate(op.getRows(), op.getColumns())) {
      const size_t operand = view.operandOf(column);
      const auto [out, target] = result.locate(row);
      const auto [in, source] = operands[operand].locate(column - view.operands[operand].offset);
      const Weight weight(real[k], imaginary.empty() ? 0 : imaginary[k]);
      groups[operands[operand].mask & ~result.mask].push_back(
          {operand, out, in, source, target, 0, weight});
    }
    return groups;
  }

  FailureOr<Value> lowerGroup(std::vector<Term> &terms, uint32_t folded, bool repeat) {
    // Folding interior bits takes a mask. Terms that all lie alike along them move to their first
    // slot instead. Otherwise the mask can at least take over a weight that all terms share.
    const uint32_t interior = slots.interior(folded, kept);
    const Term first = terms.front();
    const auto liesAlike = [&](const Term &t) {
      return ((t.source ^ first.source) & interior) == 0;
    };
    const uint32_t gathered = llvm::all_of(terms, liesAlike) ? interior : 0;
    const bool sharesWeight = gathered != interior && llvm::all_of(terms, [&](const Term &term) {
                                return term.weight == first.weight;
                              });

    for (Term &term : terms) {
      const uint32_t mask = operands[term.operand].mask;
      term.target |= term.source & folded & ~gathered;
      term.source |= term.target & ~mask;
      term.move = slots.between(term.source, term.target, mask | (kept & ~result.mask));
      term.weight = sharesWeight ? 1 : term.weight;
    }
    llvm::stable_sort(terms,
                      [](const Term &a, const Term &b) { return a.diagonal() < b.diagonal(); });
    std::vector<Diagonal> diagonals;
    for (Diagonal rest = terms; !rest.empty(); rest = rest.drop_front(diagonals.back().size()))
      diagonals.push_back(
          rest.take_while([&](const Term &term) { return term.diagonal() == rest[0].diagonal(); }));

    const int doublings = std::popcount(repeat ? folded : folded & ~gathered);
    FailureOr<Value> sum =
        sumDiagonals(diagonals, {result.mask | folded, chooseBabyBits(diagonals), doublings});
    if (failed(sum))
      return failure();
    const Value value = builder.fold(*sum, folded & ~gathered, kept, repeat,
                                     sharesWeight ? first.weight : Weight(1));
    return repeat ? builder.spread(value, gathered) : value;
  }

  /// The bits of a move that its baby step takes. Hoisting makes a baby step the cheaper kind.
  static uint32_t chooseBabyBits(ArrayRef<Diagonal> diagonals) {
    uint32_t all = 0;
    for (const Diagonal diagonal : diagonals)
      all |= diagonal[0].move;
    std::pair<size_t, uint32_t> best{SIZE_MAX, 0};
    for (uint32_t bits = 0; all != 0 && bits / 2 < all; bits = 2 * bits + 1) {
      DenseSet<std::tuple<size_t, int64_t, uint32_t>> babies, giants;
      for (const Diagonal diagonal : diagonals) {
        const Term &term = diagonal[0];
        if ((term.move & bits) != 0)
          babies.insert({term.operand, term.in, term.move & bits});
        if ((term.move & ~bits) != 0)
          giants.insert({0, term.out, term.move & ~bits});
      }
      best = std::min(best, {2 * babies.size() + 3 * giants.size(), bits});
    }
    return best.second;
  }

  /// Whether one real scalar does for the diagonal, in every slot over the bits `varying`. Padding
  /// that does not move is zero already, and needs no mask.
  bool isScalar(Diagonal diagonal, uint32_t varying) const {
    const Term &first = diagonal[0];
    if (first.weight.imag() != 0 ||
        llvm::any_of(diagonal, [&](const Term &term) { return term.weight != first.weight; }))
      return false;
    size_t live = 0;
    for (uint32_t slot = varying; live <= diagonal.size(); slot = (slot - 1) & varying) {
      live += first.move != 0 || !operands[first.operand].isPadding(first.in, slot) ? 1 : 0;
      if (slot == 0)
        break;
    }
    return live == diagonal.size();
  }

  /// The diagonal's weights over the span of `varying`, moved back by a giant step.
  Pattern patternOf(Diagonal diagonal, uint32_t varying, uint32_t giant) const {
    const Placement span = spanOf(varying);
    const uint32_t between = span.mask() & ~varying;
    Pattern pattern;
    for (const Term &term : diagonal)
      for (uint32_t other = between;; other = (other - 1) & between) {
        pattern.push_back({(slots.add(term.target | other, giant) & span.mask()) >> span.shift,
                           term.weight.real(), term.weight.imag()});
        if (other == 0)
          break;
      }
    llvm::sort(pattern);
    return pattern;
  }

  /// The `rlwe.overlap` of the product by `diagonals`: what the weights of one element of the
  /// result add up to, as a share of what the noise analysis adds up for its ciphertext.
  double overlapOf(ArrayRef<Diagonal> diagonals, int doublings) const {
    DenseMap<int64_t, double> counted;
    DenseMap<std::pair<int64_t, uint32_t>, double> actual;
    for (const Diagonal diagonal : diagonals) {
      double largest = 0;
      for (const Term &term : diagonal) {
        const double size = std::abs(std::complex<double>(term.weight));
        largest = std::max(largest, size);
        actual[{term.out, term.target & result.mask}] += size;
      }
      counted[diagonal[0].out] += std::ldexp(largest, doublings);
    }
    double overlap = 0;
    for (const auto &[element, sum] : actual)
      overlap = std::max(overlap, sum / counted[element.first]);
    return overlap;
  }

  FailureOr<Value> sumDiagonals(ArrayRef<Diagonal> diagonals, Group group) {
    const auto [varying, babyBits, doublings] = group;
    Steps giants(result);
    size_t values = 0;
    for (const Diagonal diagonal : diagonals) {
      giants.add(diagonal[0].out, diagonal[0].move & ~babyBits);
      values += isScalar(diagonal, varying) ? 0 : size_t{1} << spanOf(varying).bits;
    }
    if (values > maxPatternValues) {
      InFlightDiagnostic error =
          emitError(op.getLoc(), "this rearrangement needs too many plaintexts in this layout");
      error.attachNote()
          << "leave layout= to the compiler, or rearrange the input before encryption";
      return error;
    }

    std::vector<Summand> summands;
    while (!diagonals.empty()) {
      const ArrayRef<Diagonal> own = diagonals.take_while(
          [&](Diagonal diagonal) { return diagonal[0].operand == diagonals[0][0].operand; });
      multiplyOperand(own, group, giants, summands);
      diagonals = diagonals.drop_front(own.size());
    }
    return giants.rotate(builder, builder.sum(giants.batch(), summands), /*gathering=*/true);
  }

  /// Multiplies the baby steps of one operand by its diagonals.
  void multiplyOperand(ArrayRef<Diagonal> diagonals, Group group, const Steps &giants,
                       std::vector<Summand> &summands) {
    const auto [varying, babyBits, doublings] = group;
    const size_t operand = diagonals[0][0].operand;
    Steps babies(operands[operand]);
    for (const Diagonal diagonal : diagonals)
      babies.add(diagonal[0].in, diagonal[0].move & babyBits);
    const Value moved = babies.rotate(builder, inputs[operand], /*gathering=*/false);

    std::vector<Pattern> patterns;
    std::vector<Diagonal> encoded;
    std::map<Pattern, size_t> known;
    std::map<int64_t, std::vector<std::pair<int64_t, size_t>>> sums;
    for (const Diagonal diagonal : diagonals) {
      const Term &term = diagonal[0];
      const uint32_t giant = term.move & ~babyBits;
      std::optional<size_t> pattern;
      if (!isScalar(diagonal, varying)) {
        const auto [entry, isNew] =
            known.try_emplace(patternOf(diagonal, varying, giant), known.size());
        if (isNew)
          patterns.push_back(entry->first);
        encoded.push_back(diagonal);
        pattern = entry->second;
      }
      for (size_t copy = 0; copy < giants.copies.size(); ++copy) {
        const int64_t row = giants.index(copy, term.out, giant);
        const int64_t index = babies.index(copy, term.in, term.move & babyBits);
        if (pattern)
          sums[row].emplace_back(index, *pattern);
        else
          summands.push_back({row, moved, index, term.weight.real()});
      }
    }
    if (sums.empty())
      return;

    Products products;
    for (auto [number, sum] : llvm::enumerate(sums))
      for (const auto &[index, pattern] : sum.second)
        products.add(static_cast<int64_t>(number), index, static_cast<int64_t>(pattern));
    const Value product =
        builder.dot(std::ssize(sums), moved, builder.encode(spanOf(varying), patterns), products,
                    overlapOf(encoded, doublings));
    for (auto [number, sum] : llvm::enumerate(sums))
      summands.push_back({sum.first, product, static_cast<int64_t>(number)});
  }

  SlotBuilder &builder;
  const Slots &slots;
  fhe::LinearOp op;
  ValueRange inputs;
  fhe::LinearView view;
  Side result;
  std::vector<Side> operands;
  /// All slot bits of the result.
  uint32_t kept;
};

} // namespace

FailureOr<Value> lowerLinear(SlotBuilder &builder, fhe::LinearOp op, ValueRange inputs,
                             bool repeat) {
  return Lowering(builder, op, inputs).run(repeat);
}

} // namespace ringsmith::layout
