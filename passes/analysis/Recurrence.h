// Bounds on the state of a loop, without running all its rounds.

#pragma once

#include "dialects/rs/Errors.h"
#include "dialects/rs/Rs.h"

namespace ringsmith {

/// Upper bounds on the numbers of each state.
using StateBounds = std::vector<rs::Amounts>;

/// Bounds on what a round yields, given bounds on its state. Larger bounds
/// must never give smaller ones. It is told if the bounds are only a guess, on which it may fail.
using Round = llvm::function_ref<mlir::FailureOr<StateBounds>(const StateBounds &, bool isGuess)>;

/// Bounds that hold for `first` and for the states of the later rounds of `loop`. The last
/// call of `round` is on the result. It fails if `round` does on bounds that are no guess.
mlir::FailureOr<StateBounds> boundRounds(rs::RepeatOp loop, StateBounds first, Round round);

} // namespace ringsmith
