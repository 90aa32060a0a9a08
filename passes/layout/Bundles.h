// Finds the diagonals of a stencil without going over its terms.
//
// A stencil's weights and its places vary along different axes, and so along different slot bits.
// A term's move is therefore its weight's plus its place's, and so are its ciphertexts. Each tap's
// weights are sorted into *bundles* that have the same move and ciphertexts, and so are its places.
// All terms of a bundle of weights and a bundle of places then lie in one diagonal.
//
// With 16 channels of 32 x 32 in one ciphertext, a tap has 16 bundles of 16 weights, and one of
// about 1,000 places. Nine taps make 144 pairs, which stand for 2.3 million terms.

#pragma once

#include "dialects/fhe/Stencil.h"
#include "passes/layout/Located.h"

namespace ringsmith::layout {

struct Bundle {
  /// They differ only in their rows, targets and weights.
  std::vector<Located> members;
  /// Whether all have one weight, and the largest magnitude of any.
  bool isUniform = true;
  double largest = 0;
  /// Of their targets and weights.
  SetHash hash;
};

class Bundles {
public:
  Bundles() = default;
  Bundles(const fhe::Stencil &stencil, llvm::function_ref<Located(const fhe::Term &)> locate);

  /// Calls `visit(weights, places)` for each two bundles of one tap.
  template <typename Visit>
  void forEachPair(const Visit &visit) const {
    for (const Tap &tap : taps)
      for (const Bundle &places : tap.places)
        for (const Bundle &weights : tap.weights)
          visit(weights, places);
  }

  /// For each ciphertext of the result, the most that the weights of one element add up to.
  llvm::DenseMap<int32_t, double> largestRowSums() const;

private:
  struct Tap {
    std::vector<Bundle> weights, places;
  };

  std::vector<Tap> taps;
};

} // namespace ringsmith::layout
