// Of two bundles, one is a *stamp*, and each member of the other prints it, moved to its own slot
// and times its own weight. The stamp is cut into chunks, and the table holds the distinct ones.
//
// Take 2 channels of 4 pixels in the slots [c x1 x0], a tap that applies at pixels 0 to 2, and its
// weights a and b. The plaintext is (a a a 0 b b b 0). With the places as the stamp and chunks of 4
// slots, the table is the one row (1 1 1 0), and the terms are a for chunk 0 and b for chunk 1.
//
// Where the channels lie in the low bits, the weights make the better stamp. Both are tried, with
// chunks from the largest down while the recipe shrinks.

#include "passes/layout/Recipe.h"

#include <map>

using namespace mlir;

namespace ringsmith::layout {
namespace {

/// Loading takes a product for each slot of each term's chunk. Up to this many for each slot of the
/// plaintexts, that is less than their transforms take.
constexpr int64_t mostProductsPerSlot = 8;
/// It must shorten the program by this factor to be worth those products; and so few values as
/// these are not worth an op.
constexpr int64_t leastGain = 4, fewValues = 1 << 12;

struct Geometry {
  int64_t patterns;
  BitField span;
  uint32_t between;
  const Slots &slots;
};

class Printer {
public:
  Printer(const Geometry &geometry, uint32_t chunkBits)
      : geometry(geometry), recipe{chunkBits},
        withinChunk(BitField{geometry.span.shift, chunkBits}.mask()) {}

  /// The recipe, unless it takes `limit` words or more, or is slow to load.
  std::optional<Recipe> run(ArrayRef<BundlePair> pairs, bool stampsPlaces, int64_t limit) {
    const int64_t chunks = int64_t{1} << (geometry.span.bits - recipe.chunkBits);
    const int64_t mostTerms = mostProductsPerSlot * geometry.patterns * chunks;
    int64_t prints = 0;
    for (const BundlePair &pair : pairs)
      prints += std::ssize((stampsPlaces ? pair.weights : pair.places)->members);
    if (prints > mostTerms || Recipe::wordsPerTerm * prints >= limit)
      return std::nullopt;

    for (const BundlePair &pair : pairs)
      for (const Located &member : (stampsPlaces ? pair.weights : pair.places)->members) {
        const uint32_t shift = geometry.slots.add(member.target, pair.giant);
        for (const auto [start, row] :
             cut(stampsPlaces ? pair.places : pair.weights, shift & withinChunk)) {
          const uint32_t slot = geometry.slots.add(start, shift & ~withinChunk);
          recipe.terms.push_back(
              {pair.pattern * chunks + (inSpan(slot) >> recipe.chunkBits), row, member.weight});
        }
        if (std::ssize(recipe.terms) > mostTerms || recipe.size() >= limit)
          return std::nullopt;
      }
    return std::move(recipe);
  }

private:
  /// The first slot of each chunk that a stamp touches, and that chunk's row of the table.
  using Cut = std::vector<std::pair<uint32_t, int64_t>>;
  /// The slots of a chunk that are not zero, and their values.
  using Entries = SmallVector<std::pair<uint32_t, fhe::Scalar>, 0>;

  uint32_t inSpan(uint32_t slot) const {
    return (slot & geometry.span.mask()) >> geometry.span.shift;
  }

  const Cut &cut(const Bundle *stamp, uint32_t shift) {
    const auto [known, isNew] = cuts.try_emplace({stamp->hash.low, stamp->hash.high, shift});
    if (!isNew)
      return known->second;
    std::map<uint32_t, Entries> chunks;
    for (const Located &member : stamp->members)
      forEachSubset(geometry.between, [&](uint32_t other) {
        const uint32_t slot = geometry.slots.add(member.target | other, shift);
        chunks[slot & geometry.span.mask() & ~withinChunk].emplace_back(inSpan(slot & withinChunk),
                                                                        member.weight);
      });
    for (const auto &[start, entries] : chunks)
      known->second.emplace_back(start, rowOf(entries));
    return known->second;
  }

  int64_t rowOf(const Entries &entries) {
    SetHash hash;
    for (const auto &[slot, weight] : entries)
      hash.add(slot, weight);
    const auto [known, isNew] = rows.try_emplace({hash.low, hash.high}, rows.size());
    if (isNew) {
      recipe.table.resize(rows.size() << recipe.chunkBits);
      for (const auto &[slot, weight] : entries)
        recipe.table[(known->second << recipe.chunkBits) + slot] = weight;
    }
    return known->second;
  }

  const Geometry &geometry;
  Recipe recipe;
  uint32_t withinChunk;
  DenseMap<std::tuple<uint64_t, uint64_t, uint32_t>, Cut> cuts;
  DenseMap<std::pair<uint64_t, uint64_t>, int64_t> rows;
};

} // namespace

std::optional<Recipe> findRecipe(ArrayRef<BundlePair> pairs, int64_t patterns, BitField span,
                                 uint32_t between, const Slots &slots) {
  const int64_t values = patterns << span.bits;
  if (values <= fewValues)
    return std::nullopt;
  const Geometry geometry{patterns, span, between, slots};
  std::optional<Recipe> best;
  for (const bool stampsPlaces : {true, false}) {
    bool shrinks = false;
    for (uint32_t chunkBits = span.bits; chunkBits > 0; --chunkBits) {
      std::optional<Recipe> own =
          Printer(geometry, chunkBits)
              .run(pairs, stampsPlaces, best ? best->size() : values / leastGain);
      if (std::exchange(shrinks, own.has_value()) && !own)
        break;
      if (own)
        best = std::move(own);
    }
  }
  if (best)
    llvm::sort(best->terms, fhe::precedes);
  return best;
}

} // namespace ringsmith::layout
