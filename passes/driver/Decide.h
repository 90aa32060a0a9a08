// Takes a traced circuit to rlwe ops, in the cheapest of the forms that it could have.

#pragma once

#include "passes/driver/Choice.h"
#include "passes/fhe/Passes.h"

namespace ringsmith {

struct Decided {
  /// As `Choice::merge`.
  bool merge(Decided other);

  /// The circuit in normal form.
  OwnedCircuit arrays;
  /// With all chosen and checked.
  Choice choice;
  /// Whether no result rests on an assumption that goes unchecked.
  bool isGuarded = true;
};

/// `earlier` is a manifest to follow, or null. Fails with a diagnostic.
mlir::FailureOr<Decided> decide(rs::CircuitOp traced, const Manifest *earlier,
                                const fhe::Sampler &sampler);

} // namespace ringsmith
