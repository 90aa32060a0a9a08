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
// diagonals, in Diagonals.h. Here one tells which are equal, and for the search's winner a third
// writes their values. The first two take a stencil's terms in bulk, as Bundles.h describes, and
// Recipe.h spares the third.

#include "passes/layout/LinearLowering.h"

#include "passes/layout/Diagonals.h"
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

class Lowering {
public:
  Lowering(SlotBuilder &builder, Operation *op, ValueRange inputs)
      : builder(builder), slots(builder.shared.slots), inputs(inputs),
        map(op, builder.shared.ring) {}

  FailureOr<Value> run(bool repeat) {
    std::set<uint32_t> groups;
    for (const Side &operand : map.operands)
      groups.insert(operand.mask & ~map.result.mask);
    repeat |= groups.size() > 1;
    SmallVector<Value> parts;
    for (const uint32_t folded : groups) {
      Group group = map.chooseGroup(folded);
      if (group.diagonals.empty())
        continue;
      const Folding &folding = group.folding;
      const FailureOr<Value> sum =
          sumDiagonals(group, std::popcount(repeat ? folded : folding.summed));
      if (failed(sum))
        return failure();
      const Value value =
          builder.fold(*sum, folding.summed, map.kept, repeat, folding.factor.value_or(1));
      parts.push_back(repeat ? builder.spread(value, folding.skipped) : value);
    }
    return builder.sum(map.result.packing.ciphertexts(), parts);
  }

private:
  /// For each diagonal, a hash of its weights as its giant step moves them back. That of a stencil
  /// is of its bundles, so it may tell apart two diagonals that happen to be equal.
  std::vector<SetHash> hashDiagonals(const Group &group, uint32_t varying) {
    std::vector<SetHash> hashes(group.diagonals.size());
    const uint32_t span = BitField::covering(varying).mask();
    auto next = group.ofTerms.begin();
    if (map.terms.stencil)
      group.bundles.forEachPair([&](const Bundle &weights, const Bundle &places) {
        const uint32_t giant = group.split.giantOf(group.diagonals[*next].move, slots);
        hashes[*next++].add(
            {giant & span, weights.hash.low, weights.hash.high, places.hash.low, places.hash.high});
      });
    else if (!map.terms.isDense())
      map.forEachTerm(group, [&](const Located &term) {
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
    std::vector<int32_t> counts(map.operands.size());
    DenseMap<std::tuple<uint32_t, uint64_t, uint64_t>, int32_t> known;
    for (auto [number, diagonal, hash] : llvm::enumerate(group.diagonals, hashes)) {
      if (map.isScalar(diagonal, varying))
        continue;
      const auto [entry, isNew] =
          known.try_emplace({diagonal.operand, hash.low, map.terms.isDense() ? number : hash.high},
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
    if (!map.terms.stencil)
      return map.forEachTerm(group, [&](const Located &term) {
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
    if (map.terms.stencil && !builder.shared.sketch)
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

  /// The products of one operand's diagonals, with all carried indices 0.
  std::vector<rlwe::TransformTerm> termsOf(const Group &group,
                                           std::vector<const Diagonal *> own) const {
    std::ranges::sort(own, {},
                      [](const Diagonal *d) { return std::tuple(d->out, d->in, d->move); });
    std::vector<rlwe::TransformTerm> products;
    products.reserve(own.size());
    for (const Diagonal *diagonal : own) {
      const bool isScalar = diagonal->pattern == rlwe::TransformTerm::scalar;
      products.push_back({{diagonal->out, slots.galois(group.split.giantOf(diagonal->move, slots))},
                          0,
                          {diagonal->in, slots.galois(group.split.babyOf(diagonal->move, slots))},
                          diagonal->pattern,
                          isScalar ? diagonal->weight.real() : 1});
    }
    return products;
  }

  FailureOr<Value> sumDiagonals(Group &group, int doublings) {
    const uint32_t varying = map.result.mask | group.folded;
    const auto refuse = [&] {
      InFlightDiagnostic error = emitError(
          map.terms.op->getLoc(), "this rearrangement needs too many plaintexts in this layout");
      error.attachNote()
          << "leave layout= to the compiler, or rearrange the input before encryption";
      return error;
    };
    if (varying != 0 &&
        std::ssize(group.diagonals) * std::ssize(map.result.copies()) > mostProducts)
      return refuse();
    group.split = chooseSplit(llvm::to_vector_of<Move>(group.diagonals), slots);
    uint64_t digest = varying;
    const std::vector<int32_t> counts = numberPatterns(group, varying, digest);
    if (std::reduce(counts.begin(), counts.end(), int64_t{0}) * builder.shared.ring.getDegree() >
        std::max(mostCoefficients, coefficientsPerTerm * map.terms.size()))
      return refuse();

    std::map<uint32_t, std::vector<const Diagonal *>> byOperand;
    for (const Diagonal &diagonal : group.diagonals)
      byOperand[diagonal.operand].push_back(&diagonal);
    std::vector<TransformPart> parts;
    for (auto &[operand, own] : byOperand) {
      TransformPart &part =
          parts.emplace_back(inputs[operand], map.operands[operand].copies(), map.result.copies());
      if (counts[operand] > 0) {
        part.plain = encode(group, operand, own, varying, digest);
        part.overlap = overlapOf(group, own, doublings);
      }
      part.terms = termsOf(group, own);
    }
    return buildTransform(builder, map.result.packing.ciphertexts(), std::move(parts));
  }

  SlotBuilder &builder;
  const Slots &slots;
  ValueRange inputs;
  LocatedMap map;
};

} // namespace

FailureOr<Value> lowerLinear(SlotBuilder &builder, Operation *op, ValueRange inputs, bool repeat) {
  return Lowering(builder, op, inputs).run(repeat);
}

} // namespace ringsmith::layout
