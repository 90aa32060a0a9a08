// Writes the plaintexts of a stencil as a small table times a sparse matrix, which the host
// multiplies out when it loads the program.

#pragma once

#include "passes/layout/BitField.h"
#include "passes/layout/Bundles.h"
#include "passes/layout/Slots.h"

namespace ringsmith::layout {

/// The terms of two bundles, which go into one plaintext, moved back by a giant step.
struct BundlePair {
  const Bundle *weights, *places;
  int32_t pattern;
  uint32_t giant;
};

/// The plaintexts are cut into *chunks* of 2^chunkBits slots, numbered through all of them. Chunk
/// `row` is the sum, over its terms, of the weight times row `column` of the table.
struct Recipe {
  static constexpr int64_t wordsPerTerm = 3;
  int64_t size() const { return std::ssize(table) + wordsPerTerm * std::ssize(terms); }

  uint32_t chunkBits;
  std::vector<fhe::Scalar> table = {};
  std::vector<fhe::Term> terms = {};
};

/// The recipe for so many `patterns` over the slot bits of `span`, which repeat over those
/// `between`; or nothing, if their values are nearly as short.
std::optional<Recipe> findRecipe(llvm::ArrayRef<BundlePair> pairs, int64_t patterns, BitField span,
                                 uint32_t between, const Slots &slots);

} // namespace ringsmith::layout
