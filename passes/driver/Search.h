// Chooses scheme, ring and packing, by sketching the circuit under each and comparing prices.

#pragma once

#include "passes/driver/Choice.h"

namespace ringsmith {

/// `circuit` is in normal form, and the chosen one is a sketch. Fails with a diagnostic. It may
/// pass over all that cannot beat a `rival`, and then fail too. It tries only programs that have
/// `bootstraps`, or only those that have none.
mlir::FailureOr<Choice> search(rs::CircuitOp circuit, bool bootstraps,
                               const Alternative *rival = nullptr);

/// The cheapest way to bootstrap an attempt that has been lowered. Fails with a diagnostic.
mlir::FailureOr<Choice> searchBootstraps(const Attempt &attempt, bool secure);

/// The ways in which such an attempt may bootstrap under the chain of `setting`.
std::vector<Refreshing> refreshingsUnder(const Attempt &attempt, const rs::Setting &setting);

} // namespace ringsmith
