// The ways to run a circuit that have been found, and the cheapest of them.

#pragma once

#include "passes/driver/Attempts.h"
#include "passes/rlwe/Price.h"

namespace ringsmith {

/// One way to run the circuit that was found to work.
struct Alternative {
  /// Of a circuit in rlwe ops, with its chain.
  explicit Alternative(rs::CircuitOp circuit, std::optional<Refreshing> refreshing = {});

  SchemeKind scheme;
  uint32_t degree, cyclotomic;
  rs::PackingAttr packing;
  bool paired = false;
  std::optional<Refreshing> refreshing;
  double bootstraps = 0;
  /// Of the inputs' modulus.
  double bitsPerLevel = 0;
  rlwe::Price price;
};

struct Choice {
  const rlwe::Price &price() const { return alternatives.front().price; }
  /// Takes the alternatives of `other`. If its circuit is the cheaper, takes that, and says so.
  bool merge(Choice other);

  /// The circuit in rlwe ops, with its chain.
  OwnedCircuit circuit;
  /// The cheapest first.
  std::vector<Alternative> alternatives;
};

} // namespace ringsmith
