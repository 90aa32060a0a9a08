// Linear maps whose weights repeat from place to place, as those of a convolution do.
//
// A *tap* is a matrix on some axes, and the places along the other axes at which it applies. For
// y[k, i] = sum of w[k, c, u] x[c, i + u], on 2 channels of 4 pixels that give 3:
//
//   tap u   weights, at (row, column)    places, as (row, column)
//   0       w[k, c, 0] at (3k, 4c)       (0, 0) (1, 1) (2, 2)
//   1       w[k, c, 1] at (3k, 4c)       (0, 1) (1, 2) (2, 3)
//
// A term is a weight at one of its tap's places, and their rows and columns add up. So 16 channels
// of 32 x 32 under a window of 3 x 3 take 2,304 weights and 8,836 places, for 2.3 million terms.

#pragma once

#include "dialects/fhe/Builder.h"

namespace ringsmith::fhe {

struct Tap {
  std::vector<Term> weights;
  /// Their own weights multiply the others. In a `fhe.stencil` they are 1.
  std::vector<Term> places;
};

struct Stencil {
  explicit Stencil(StencilOp op);
  /// `matrix` after `move`. Neither may repeat along an axis.
  Stencil(const LinearMap &matrix, const LinearMap &move);

  int64_t countTerms() const;
  /// The weights and the places that stand for those.
  int64_t countEntries() const;

  /// Gives each place one tap and the weight 1, as the op needs. Returns false if a weight
  /// overflows, or if no term is left.
  bool normalize(const Arithmetic &arithmetic);
  /// It must be normalized.
  StencilOp build(Builder &builder, mlir::Value input) const;

  /// Has the shapes and the axes by which rows and columns are numbered, and no terms.
  LinearMap frame;
  std::vector<Tap> taps;
};

} // namespace ringsmith::fhe
