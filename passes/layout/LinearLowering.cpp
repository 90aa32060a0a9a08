// Lowers any linear map, between any two layouts.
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
//
// A map may have tens of millions of terms, so they are never listed. One pass over them finds the
// diagonals, one tells which are equal, and for the search's winner a third writes their values.
// The first two take a stencil's terms in bulk, as Bundles.h describes, and Recipe.h spares the
// third.

#include "passes/layout/LinearLowering.h"

#include "passes/layout/BabySteps.h"
#include "passes/layout/Bundles.h"
#include "passes/layout/Side.h"
#include "passes/layout/Terms.h"
#include "passes/layout/Transform.h"

#include "llvm/ADT/StableHashing.h"

#include <set>

using namespace mlir;

namespace ringsmith::layout {
namespace {

/// Past these, another packing does better: the coefficients of one op's plaintexts, at several
/// gigabytes, unless its terms fill an eighth of them; and its products of a plaintext and a
/// ciphertext.
constexpr int64_t mostCoefficients = int64_t{1} << 27, coefficientsPerTerm = 8,
                  mostProducts = int64_t{1} << 23;

/// How a group's folded bits are summed away.
struct Folding {
  /// Those that rotations add up.
  uint32_t summed;
  /// Those along which terms move to the first slot instead.
  uint32_t skipped = 0;
  /// A weight that all terms share, and that the fold's mask takes over.
  std::optional<Weight> factor = {};
};

/// The terms between the same two ciphertexts that have the same move.
struct Diagonal : Move {
  /// Its first weight, and whether all are that.
  Weight weight;
  bool isUniform = true;
  double largest = 0;
  /// Its number among its operand's plaintexts, if it needs one; and whether it is the first with
  /// that.
  int32_t pattern = rlwe::TransformTerm::scalar;
  bool isFirst = false;
};

/// The number of each term's diagonal, or `none` until it has one.
class DiagonalNumbers {
public:
  static constexpr uint32_t none = UINT32_MAX;

  /// A table with an entry for every possible diagonal is much faster than hashing, for a matrix
  /// with more terms than that.
  DiagonalNumbers(const Side &result, ArrayRef<Side> operands, uint32_t moves, int64_t terms)
      : ins(operands[0].packing.ciphertexts()), moves(moves) {
    if (const int64_t pairs = result.packing.ciphertexts() * ins;
        operands.size() == 1 && pairs <= terms / moves)
      table.resize(pairs * moves, none);
  }

  uint32_t &operator[](const Located &term) {
    if (!table.empty())
      return table[(term.out * ins + term.in) * moves + term.move];
    return hashed
        .try_emplace({uint64_t{term.operand} << 32 | term.move,
                      static_cast<uint64_t>(term.out) << 32 | term.in},
                     none)
        .first->second;
  }

private:
  int64_t ins, moves;
  std::vector<uint32_t> table;
  DenseMap<std::pair<uint64_t, uint64_t>, uint32_t> hashed;
};

/// The terms whose operands have the same folded bits.
struct Group {
  Group(uint32_t folded, Folding folding, DiagonalNumbers numbers)
      : folded(folded), folding(folding), numbers(std::move(numbers)) {}

  uint32_t folded;
  Folding folding;
  DiagonalNumbers numbers;
  std::vector<Diagonal> diagonals;
  /// The number of each term's, or of each pair's of `bundles`. A dense matrix has none.
  std::vector<uint32_t> ofTerms;
  /// Those of a stencil.
  Bundles bundles;
  Split split;
  /// By operand: the most that the weights of an element add up to, in each ciphertext of the
  /// result.
  DenseMap<std::pair<uint32_t, int32_t>, double> rowSums;
  bool isComplex = false;
};

class Lowering {
public:
  Lowering(SlotBuilder &builder, Operation *op, ValueRange inputs)
      : builder(builder), slots(builder.shared.slots), terms(op), inputs(inputs),
        result(op->getResult(0), terms.view.result, countEntries()),
        kept(slotMask(result.packing.layout)) {
    for (auto [input, axes] : llvm::zip(op->getOperands(), terms.view.operands))
      operands.emplace_back(input, axes, countEntries() / std::ssize(inputs));
  }

  FailureOr<Value> run(bool repeat) {
    std::set<uint32_t> groups;
    for (const Side &operand : operands)
      groups.insert(operand.mask & ~result.mask);
    repeat |= groups.size() > 1;
    SmallVector<Value> parts;
    for (const uint32_t folded : groups) {
      Group group = chooseGroup(folded);
      if (group.diagonals.empty())
        continue;
      const Folding &folding = group.folding;
      const FailureOr<Value> sum =
          sumDiagonals(group, std::popcount(repeat ? folded : folding.summed));
      if (failed(sum))
        return failure();
      const Value value =
          builder.fold(*sum, folding.summed, kept, repeat, folding.factor.value_or(1));
      parts.push_back(repeat ? builder.spread(value, folding.skipped) : value);
    }
    return builder.sum(result.packing.ciphertexts(), parts);
  }

private:
  /// How many terms, or weights and places, are located one by one.
  int64_t countEntries() { return terms.stencil ? terms.stencil->countEntries() : terms.size(); }

  /// The slot bits that a move of `operand` must get right.
  uint32_t usedBy(uint32_t operand) const { return operands[operand].mask | (kept & ~result.mask); }

  /// What runs for each term is inlined, since a call that passes long doubles is slow.
  __attribute__((always_inline)) Located locate(const Folding &folding, uint32_t operand,
                                                int64_t row, int64_t column, Weight weight) const {
    const Place to = result.locate(row),
                from = operands[operand].locate(column - terms.view.operands[operand].offset);
    // A term keeps its place along the summed bits. Over the bits that the operand lacks, it has
    // a copy just where the result needs one.
    const uint32_t target = to.slot | (from.slot & folding.summed);
    const uint32_t source = from.slot | (target & ~operands[operand].mask);
    return {operand,
            row,
            to.ciphertext,
            from.ciphertext,
            target,
            slots.between(source, target, usedBy(operand)),
            folding.factor ? 1 : weight};
  }

  /// Calls `visit` with each term of a group.
  template <typename Visit>
  void forEachTerm(const Group &group, const Visit &visit) {
    terms.forEach([&](int64_t row, int64_t column, Weight weight) __attribute__((always_inline)) {
      const auto operand =
          static_cast<uint32_t>(operands.size() == 1 ? 0 : terms.view.operandOf(column));
      if ((operands[operand].mask & ~result.mask) == group.folded)
        visit(locate(group.folding, operand, row, column, weight));
    });
  }

  /// Counts `count` terms, of which `first` is one, into their diagonal.
  __attribute__((always_inline)) void addToDiagonal(Group &group, const Located &first,
                                                    int64_t count, bool isUniform,
                                                    double largest) const {
    uint32_t &number = group.numbers[first];
    if (number == DiagonalNumbers::none) {
      number = group.diagonals.size();
      group.diagonals.push_back({{first.operand, first.out, first.in, first.move}, first.weight});
    }
    if (!terms.isDense())
      group.ofTerms.push_back(number);
    Diagonal &diagonal = group.diagonals[number];
    diagonal.isUniform = diagonal.isUniform && isUniform && first.weight == diagonal.weight;
    diagonal.largest = std::max(diagonal.largest, largest);
    diagonal.terms += count;
  }

  Group findDiagonals(uint32_t folded, const Folding &folding) {
    Group group(folded, folding, {result, operands, slots.count(), countEntries()});
    if (terms.stencil)
      addBundles(group, *terms.stencil);
    else
      addTerms(group);
    return group;
  }

  void addBundles(Group &group, const fhe::Stencil &stencil) const {
    group.bundles = Bundles(stencil, [&](const fhe::Term &term) {
      const Located located = locate(group.folding, 0, term.row, term.column, term.weight);
      group.isComplex |= located.weight.imag() != 0;
      return located;
    });
    group.bundles.forEachPair([&](const Bundle &weights, const Bundle &places) {
      const Located &a = weights.members.front(), &b = places.members.front();
      const Located first{
          0,           a.row + b.row,       a.out + b.out,
          a.in + b.in, a.target | b.target, slots.between(slots.add(a.move, b.move), 0, usedBy(0)),
          a.weight};
      addToDiagonal(group, first, std::ssize(weights.members) * std::ssize(places.members),
                    weights.isUniform, weights.largest);
    });
    for (const auto [out, sum] : group.bundles.largestRowSums())
      group.rowSums[{0, out}] = sum;
  }

  void addTerms(Group &group) {
    std::vector<double> sums(terms.isDense() ? terms.view.result.size : 0);
    // A sparse op's terms come row by row, and in a row operand by operand.
    int64_t row = -1;
    std::pair<uint32_t, int32_t> current{0, -1};
    double sum = 0, *most = nullptr;
    forEachTerm(group, [&](const Located &term) __attribute__((always_inline)) {
      const double size = magnitudeOf(term.weight);
      addToDiagonal(group, term, 1, /*isUniform=*/true, size);
      group.isComplex |= term.weight.imag() != 0;
      if (std::exchange(row, term.row) != row || term.operand != current.first)
        sum = 0;
      if (std::exchange(current, {term.operand, term.out}) != current)
        most = &group.rowSums[current];
      *most = std::max(*most, (terms.isDense() ? sums[term.row] : sum) += size);
    });
  }

  /// Whether one real scalar does for the diagonal, in every slot over the bits `varying`. Padding
  /// that does not move is zero already, and needs no mask.
  bool isScalar(const Diagonal &diagonal, uint32_t varying) const {
    if (!diagonal.isUniform || diagonal.weight.imag() != 0)
      return false;
    if (diagonal.move != 0)
      return diagonal.terms == int64_t{1} << std::popcount(varying);
    int64_t live = 0;
    for (uint32_t slot = varying; live <= diagonal.terms; slot = (slot - 1) & varying) {
      live += operands[diagonal.operand].isPadding({diagonal.in, slot}) ? 0 : 1;
      if (slot == 0)
        break;
    }
    return live == diagonal.terms;
  }

  /// A sum over bits that lie under one of the result's leaves partial sums beside the whole ones,
  /// and a mask must clear those, which spends a level. There are two ways to save it:
  ///
  /// - x.mean(axis=1) has the weight 1/n in every term. The mask takes it, and the diagonal is 1.
  /// - The terms move to the first slot along those bits. That is free for x[:, 3], and makes up to
  ///   twice the diagonals for each bit otherwise.
  Group chooseGroup(uint32_t folded) {
    // A level slows all that comes before it. That is worth this many times the diagonals, or this
    // many.
    constexpr size_t mostGrowth = 16, fewDiagonals = 4096;
    const uint32_t interior = slots.interior(folded, kept);
    Group summed = findDiagonals(folded, {folded});
    if (interior == 0 || summed.diagonals.empty())
      return summed;
    const Weight weight = summed.diagonals.front().weight;
    const auto sharesWeight = [&](const Diagonal &own) {
      return own.isUniform && own.weight == weight;
    };
    const auto needsNoMask = [&](const Diagonal &own) {
      return isScalar(own, result.mask | folded);
    };
    const bool isUniform = llvm::all_of(summed.diagonals, sharesWeight);
    const bool isFree = llvm::all_of(summed.diagonals, needsNoMask) &&
                        (isUniform || llvm::none_of(summed.diagonals, [&](const Diagonal &own) {
                           return builder.shared.ring.spendsLevel(own.weight.real());
                         }));
    if (!isFree) {
      Group moved = findDiagonals(folded, {folded & ~interior, interior});
      if (moved.diagonals.size() <= std::max(mostGrowth * summed.diagonals.size(), fewDiagonals))
        return moved;
    }
    return isUniform ? findDiagonals(folded, {folded, 0, weight}) : summed;
  }

  /// For each diagonal, a hash of its weights as its giant step moves them back. That of a stencil
  /// is of its bundles, so it may tell apart two diagonals that happen to be equal.
  std::vector<SetHash> hashDiagonals(const Group &group, uint32_t varying) {
    std::vector<SetHash> hashes(group.diagonals.size());
    const uint32_t span = BitField::covering(varying).mask();
    auto next = group.ofTerms.begin();
    if (terms.stencil)
      group.bundles.forEachPair([&](const Bundle &weights, const Bundle &places) {
        const uint32_t giant = group.split.giantOf(group.diagonals[*next].move, slots);
        hashes[*next++].add(
            {giant & span, weights.hash.low, weights.hash.high, places.hash.low, places.hash.high});
      });
    else if (!terms.isDense())
      forEachTerm(group, [&](const Located &term) {
        // A giant step carries through the other bits of the span, and so shapes the pattern.
        const uint32_t giant = group.split.giantOf(term.move, slots);
        const uint64_t slot = slots.add(term.target, giant) & span;
        hashes[*next++].add(slot << 32 | (span == varying ? 0 : giant), term.weight);
      });
    return hashes;
  }

  /// Numbers the diagonals that need plaintexts, and returns how many each operand has. Those with
  /// the same hash share one.
  std::vector<int32_t> numberPatterns(Group &group, uint32_t varying, uint64_t &digest) {
    const std::vector<SetHash> hashes = hashDiagonals(group, varying);
    std::vector<int32_t> counts(operands.size());
    DenseMap<std::tuple<uint32_t, uint64_t, uint64_t>, int32_t> known;
    for (auto [number, diagonal, hash] : llvm::enumerate(group.diagonals, hashes)) {
      if (isScalar(diagonal, varying))
        continue;
      const auto [entry, isNew] =
          known.try_emplace({diagonal.operand, hash.low, terms.isDense() ? number : hash.high},
                            counts[diagonal.operand]);
      diagonal.pattern = entry->second;
      diagonal.isFirst = isNew;
      counts[diagonal.operand] += isNew ? 1 : 0;
      digest =
          llvm::stable_hash_combine(digest, hash.low, llvm::bit_cast<uint64_t>(diagonal.largest));
    }
    return counts;
  }

  /// Those of a stencil's diagonals that are the first with their plaintexts.
  std::vector<BundlePair> pairsToWrite(const Group &group) const {
    std::vector<BundlePair> pairs;
    auto next = group.ofTerms.begin();
    group.bundles.forEachPair([&](const Bundle &weights, const Bundle &places) {
      if (const Diagonal &own = group.diagonals[*next++]; own.isFirst)
        pairs.push_back({&weights, &places, own.pattern, group.split.giantOf(own.move, slots)});
    });
    return pairs;
  }

  /// Calls `visit(pattern, target, giant, weight)` for each term of `operand` in such a diagonal.
  template <typename Visit>
  void forEachToWrite(Group &group, uint32_t operand, const Visit &visit) {
    if (!terms.stencil)
      return forEachTerm(group, [&](const Located &term) {
        if (term.operand != operand)
          return;
        if (const Diagonal &own = group.diagonals[group.numbers[term]]; own.isFirst)
          visit(own.pattern, term.target, group.split.giantOf(term.move, slots), term.weight);
      });
    for (const BundlePair &pair : pairsToWrite(group))
      for (const Located &term : pair.weights->members)
        for (const Located &place : pair.places->members)
          visit(pair.pattern, term.target | place.target, pair.giant, term.weight);
  }

  /// The plaintexts of one operand: each diagonal's weights over the span, moved back by its giant
  /// step.
  Value encode(Group &group, uint32_t operand, ArrayRef<const Diagonal *> own, uint32_t varying,
               uint64_t digest) {
    Patterns patterns{.span = BitField::covering(varying),
                      .digest = digest + operand,
                      .isComplex = group.isComplex};
    const BitField span = patterns.span;
    const uint32_t between = span.mask() & ~varying;
    for (const Diagonal *diagonal : own)
      if (diagonal->isFirst) {
        patterns.bounds.push_back(diagonal->largest);
        patterns.entries += diagonal->terms << std::popcount(between);
      }
    patterns.fill = [&](Patterns::Set set) {
      forEachToWrite(
          group, operand, [&](int32_t pattern, uint32_t target, uint32_t giant, Weight weight) {
            forEachSubset(between, [&](uint32_t other) {
              set(pattern, (slots.add(target | other, giant) & span.mask()) >> span.shift, weight);
            });
          });
    };
    if (terms.stencil && !builder.shared.sketch)
      patterns.recipe =
          findRecipe(pairsToWrite(group), std::ssize(patterns.bounds), span, between, slots);
    return builder.encode(patterns);
  }

  /// What the weights of one element of the result add up to, as a share of what the noise analysis
  /// adds up for its ciphertext, once that has been added to a moved copy of itself `doublings`
  /// times.
  static double overlapOf(const Group &group, ArrayRef<const Diagonal *> own, int doublings) {
    DenseMap<int32_t, double> counted;
    for (const Diagonal *diagonal : own)
      if (diagonal->pattern != rlwe::TransformTerm::scalar)
        counted[diagonal->out] += std::ldexp(diagonal->largest, doublings);
    double overlap = 0;
    for (const auto [out, sum] : counted)
      overlap = std::max(overlap, group.rowSums.at({own[0]->operand, out}) / sum);
    return overlap;
  }

  FailureOr<Value> sumDiagonals(Group &group, int doublings) {
    const uint32_t varying = result.mask | group.folded;
    const std::vector<int64_t> outs = result.copies();
    const auto refuse = [&] {
      InFlightDiagnostic error = emitError(
          terms.op->getLoc(), "this rearrangement needs too many plaintexts in this layout");
      error.attachNote()
          << "leave layout= to the compiler, or rearrange the input before encryption";
      return error;
    };
    if (varying != 0 && std::ssize(group.diagonals) * std::ssize(outs) > mostProducts)
      return refuse();
    group.split = chooseSplit(llvm::to_vector_of<Move>(group.diagonals), slots);
    uint64_t digest = varying;
    const std::vector<int32_t> counts = numberPatterns(group, varying, digest);
    if (std::reduce(counts.begin(), counts.end(), int64_t{0}) * builder.shared.ring.getDegree() >
        std::max(mostCoefficients, coefficientsPerTerm * terms.size()))
      return refuse();

    std::map<uint32_t, std::vector<const Diagonal *>> byOperand;
    for (const Diagonal &diagonal : group.diagonals)
      byOperand[diagonal.operand].push_back(&diagonal);
    std::vector<TransformPart> parts;
    for (auto &[operand, own] : byOperand) {
      TransformPart &part = parts.emplace_back(inputs[operand]);
      if (counts[operand] > 0) {
        part.plain = encode(group, operand, own, varying, digest);
        part.overlap = overlapOf(group, own, doublings);
      }
      std::ranges::sort(own, {},
                        [](const Diagonal *d) { return std::tuple(d->out, d->in, d->move); });
      const std::vector<int64_t> ins = operands[operand].copies();
      for (const Diagonal *diagonal : own) {
        const int32_t giant = slots.galois(group.split.giantOf(diagonal->move, slots)),
                      baby = slots.galois(group.split.babyOf(diagonal->move, slots));
        const bool isScalar = diagonal->pattern == rlwe::TransformTerm::scalar;
        for (auto [in, out] : llvm::zip(ins, outs))
          part.terms.push_back({{static_cast<int32_t>(out + diagonal->out), giant},
                                0,
                                {static_cast<int32_t>(in + diagonal->in), baby},
                                diagonal->pattern,
                                isScalar ? diagonal->weight.real() : 1});
      }
    }
    return buildTransform(builder, result.packing.ciphertexts(), std::move(parts));
  }

  SlotBuilder &builder;
  const Slots &slots;
  Terms terms;
  ValueRange inputs;
  Side result;
  std::vector<Side> operands;
  /// All slot bits of the result.
  uint32_t kept;
};

} // namespace

FailureOr<Value> lowerLinear(SlotBuilder &builder, Operation *op, ValueRange inputs, bool repeat) {
  return Lowering(builder, op, inputs).run(repeat);
}

} // namespace ringsmith::layout
