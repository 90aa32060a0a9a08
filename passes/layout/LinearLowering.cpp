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
//
// Take y = M x, with x in slot bits 0 to 2 and y in bits 0 and 1. Bit 2 is folded. The term M[1, 6]
// goes from slot 6 = 0b110 to slot 0b101: it takes y's index 1 in the low bits, and keeps its own
// bit 2. That is a move of 1, and the fold then adds slot 5 to slot 1.

#include "passes/layout/LinearLowering.h"

#include "dialects/fhe/Views.h"
#include "passes/layout/Transform.h"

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
      : packing(value.getType()), strides(packing.strides()), active(axes.active),
        carried(axes.carried) {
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
      const Placement &placement = packing.layout[axis];
      const int64_t own = ciphertext / strides[axis] % placement.ciphertexts(packing.shape[axis]);
      return placement.index(own, slot) >= packing.shape[axis];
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
    fhe::forEachIndex(grid,
                      [&](ArrayRef<int64_t> index) { offsets.push_back(fhe::dot(index, steps)); });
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

/// How a group's folded bits are summed away.
struct Folding {
  /// Those that rotations add up.
  uint32_t summed;
  /// Those along which all terms lie alike, and so simply move to the first slot.
  uint32_t skipped = 0;
  /// A weight that all terms share, and that the fold's mask takes over.
  std::optional<Weight> factor = {};
};

class Lowering {
public:
  Lowering(SlotBuilder &builder, fhe::LinearOp op, ValueRange inputs)
      : builder(builder), slots(builder.shared.slots), op(op), inputs(inputs), view(op),
        result(op, view.result), kept(slotMask(result.packing.layout)) {
    for (auto [input, axes] : llvm::zip(op.getInputs(), view.operands))
      operands.emplace_back(input, axes);
  }

  FailureOr<Value> run(bool repeat) {
    const int64_t batch = result.packing.ciphertexts();
    std::map<uint32_t, std::vector<Term>> groups = termsByFoldedBits();
    SmallVector<Value> parts;
    for (auto &[folded, terms] : groups) {
      const FailureOr<Value> part = lowerGroup(terms, folded, repeat || groups.size() > 1);
      if (failed(part))
        return failure();
      parts.push_back(*part);
    }
    return builder.sum(batch, parts);
  }

private:
  std::map<uint32_t, std::vector<Term>> termsByFoldedBits() {
    const std::vector<long double> real = rs::readWeights(op.getWeights());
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

  /// A sum over bits that lie under one of the result's leaves partial sums beside the whole ones,
  /// and a mask must clear those, which spends a level. Two cases do better:
  ///
  /// - x[:, 3] has all its terms in column 3. They move to column 0, and nothing is summed.
  /// - x.mean(axis=1) has the weight 1/n in every term. The mask takes it, and the diagonal is 1.
  Folding chooseFolding(ArrayRef<Term> terms, uint32_t folded) const {
    const uint32_t interior = slots.interior(folded, kept);
    const Term &first = terms.front();
    if (llvm::all_of(terms, [&](const Term &term) {
          return ((term.source ^ first.source) & interior) == 0;
        }))
      return {folded & ~interior, interior};
    if (llvm::all_of(terms, [&](const Term &term) { return term.weight == first.weight; }))
      return {folded, 0, first.weight};
    return {folded};
  }

  /// Finds the move of each term, and sorts the terms into diagonals.
  std::vector<Diagonal> findDiagonals(std::vector<Term> &terms, const Folding &folding) const {
    for (Term &term : terms) {
      const uint32_t own = operands[term.operand].mask;
      // A term keeps its place along the summed bits. Over the bits that the operand lacks, it has
      // a copy just where the result needs one.
      term.target |= term.source & folding.summed;
      term.source |= term.target & ~own;
      term.move = slots.between(term.source, term.target, own | (kept & ~result.mask));
      term.weight = folding.factor ? 1 : term.weight;
    }
    llvm::stable_sort(terms,
                      [](const Term &a, const Term &b) { return a.diagonal() < b.diagonal(); });
    std::vector<Diagonal> diagonals;
    for (Diagonal rest = terms; !rest.empty(); rest = rest.drop_front(diagonals.back().size()))
      diagonals.push_back(
          rest.take_while([&](const Term &term) { return term.diagonal() == rest[0].diagonal(); }));
    return diagonals;
  }

  /// The sum of the terms whose operands have the same `folded` bits.
  FailureOr<Value> lowerGroup(std::vector<Term> &terms, uint32_t folded, bool repeat) {
    const Folding folding = chooseFolding(terms, folded);
    const std::vector<Diagonal> diagonals = findDiagonals(terms, folding);
    const int doublings = std::popcount(repeat ? folded : folding.summed);
    const FailureOr<Value> sum =
        sumDiagonals(diagonals, {result.mask | folded, chooseBabyBits(diagonals), doublings});
    if (failed(sum))
      return failure();
    const Value value =
        builder.fold(*sum, folding.summed, kept, repeat, folding.factor.value_or(1));
    return repeat ? builder.spread(value, folding.skipped) : value;
  }

  /// The bits of a move that its baby step takes. Hoisting makes a baby step the cheaper kind.
  static uint32_t chooseBabyBits(ArrayRef<Diagonal> diagonals) {
    uint32_t all = 0;
    for (const Diagonal diagonal : diagonals)
      all |= diagonal[0].move;
    std::pair<double, uint32_t> best{INFINITY, 0};
    for (uint32_t bits = 0; all != 0 && bits / 2 < all; bits = 2 * bits + 1) {
      DenseSet<std::tuple<size_t, int64_t, uint32_t>> babies, giants;
      for (const Diagonal diagonal : diagonals) {
        const Term &term = diagonal[0];
        if ((term.move & bits) != 0)
          babies.insert({term.operand, term.in, term.move & bits});
        if ((term.move & ~bits) != 0)
          giants.insert({0, term.out, term.move & ~bits});
      }
      best = std::min(best,
                      {rs::typicalCosts().hoistedRotation * babies.size() + giants.size(), bits});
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
    const BitField span = BitField::covering(varying);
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

  /// The overlap of the product by `diagonals`: what the weights of one element of the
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
    size_t values = 0;
    for (const Diagonal diagonal : diagonals)
      values += isScalar(diagonal, group.varying)
                    ? 0
                    : size_t{1} << BitField::covering(group.varying).bits;
    if (values > maxPatternValues) {
      InFlightDiagnostic error =
          emitError(op.getLoc(), "this rearrangement needs too many plaintexts in this layout");
      error.attachNote()
          << "leave layout= to the compiler, or rearrange the input before encryption";
      return error;
    }

    std::vector<TransformPart> parts;
    while (!diagonals.empty()) {
      const ArrayRef<Diagonal> own = diagonals.take_while(
          [&](Diagonal diagonal) { return diagonal[0].operand == diagonals[0][0].operand; });
      parts.push_back(partOf(own, group));
      diagonals = diagonals.drop_front(own.size());
    }
    return buildTransform(builder, result.packing.ciphertexts(), std::move(parts));
  }

  /// The diagonals of one operand, repeated for each copy of the map. Equal ones share a plaintext.
  TransformPart partOf(ArrayRef<Diagonal> diagonals, Group group) {
    const size_t operand = diagonals[0][0].operand;
    const std::vector<int64_t> ins = operands[operand].copies(), outs = result.copies();
    TransformPart part{inputs[operand]};
    std::vector<Pattern> patterns;
    std::map<Pattern, int32_t> known;
    std::vector<Diagonal> encoded;
    for (const Diagonal diagonal : diagonals) {
      const Term &first = diagonal[0];
      const uint32_t baby = first.move & group.babyBits, giant = first.move & ~group.babyBits;
      rlwe::TransformTerm term{
          .giant = {0, slots.galois(giant)}, .source = 0, .baby = {0, slots.galois(baby)}};
      if (isScalar(diagonal, group.varying)) {
        term.weight = first.weight.real();
      } else {
        const auto [entry, isNew] =
            known.try_emplace(patternOf(diagonal, group.varying, giant), known.size());
        if (isNew)
          patterns.push_back(entry->first);
        encoded.push_back(diagonal);
        term.diagonal = entry->second;
      }
      for (auto [in, out] : llvm::zip(ins, outs)) {
        term.baby.ciphertext = static_cast<int32_t>(in + first.in);
        term.giant.ciphertext = static_cast<int32_t>(out + first.out);
        part.terms.push_back(term);
      }
    }
    if (!patterns.empty()) {
      part.plain = builder.encode(BitField::covering(group.varying), patterns);
      part.overlap = overlapOf(encoded, group.doublings);
    }
    return part;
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
