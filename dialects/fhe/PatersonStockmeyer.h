// How to evaluate a polynomial in few products and little depth. T_n is the Chebyshev polynomial,
// or the power x^n in the monomial basis.
//
// A *tier* K splits p into q_0 + sum_j q_j T_Kj, with each q_j of degree under K. All the q_j are
// evaluated as one batch by the next smaller tier, and their products are one summed contract,
// which is relinearized once. Below the last tier, one linear op combines the T_n themselves.
//
// The coefficients then cost a level of their own. *Peeling* saves it, for a few more products: the
// upper half of p is split off, and its upper half, and so on, so that the highest coefficients
// meet only T_1. For degree 7 in powers of x, and the one tier 4:
//
//                                                              depth   products
//   plain    q_0 + (c4 + c5 x + c6 x^2 + c7 x^3) x^4           4       4
//   peeled   q_0 + ((c4 + c5 x) + (c6 + c7 x) x^2) x^4         3       5

#pragma once

#include "dialects/fhe/Table.h"

#include <memory>
#include <set>

namespace ringsmith::fhe {

/// Coefficients, lowest first.
using Series = std::vector<Scalar>;

/// The steps for a batch of polynomials.
struct Evaluation {
  std::vector<Series> batch;
  /// Unless the batch is below the last tier: the Kj, each polynomial's q_0, and its other q_j.
  std::vector<size_t> giants;
  std::unique_ptr<Evaluation> low, high;
  /// The T_n that it reads. At the top, also those from which they are made.
  std::set<size_t> powers;
  unsigned depth = 0;
  /// In relinearizations. Only the top pays for the powers.
  double cost = 0;
};

/// Tries each choice of a few tiers among the powers of two. The least depth wins, unless it costs
/// more than a level is worth.
Evaluation chooseEvaluation(const Series &series, bool chebyshev);

} // namespace ringsmith::fhe
