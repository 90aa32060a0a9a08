// The local rewrites that `fhe-linearize` makes before and between its rounds.

#pragma once

#include "dialects/fhe/Fhe.h"

namespace ringsmith::fhe {

/// Makes a large sum take its axes one at a time, so that its terms stay few.
void splitLargeSum(SumOp sum);

/// Makes a polynomial of degree 0 or 1 linear. A Taylor polynomial stays until its range has been
/// checked.
void lowerStraightLine(PolyvalOp polyval);

/// Moves sums and common fractions into the operands that nothing else uses. Returns whether it
/// did.
bool sink(LinearOp linear);

/// Expresses an operand's transpose or broadcast by the labels alone. Returns whether it did.
bool absorbMoves(ContractOp contract);

} // namespace ringsmith::fhe
