// The polynomial that takes the multiples of the modulus off a bootstrap's slots.

#pragma once

#include "dialects/rlwe/Rlwe.h"
#include "passes/bootstrap/Recipe.h"

#include "mlir/IR/OwningOpRef.h"

namespace ringsmith::bootstrap {

/// amplitude * sin(2 pi reach u), for each slot u that is a quarter period or more short of 1.
class SinePolynomial {
public:
  SinePolynomial(rs::RingAttr ring, mlir::Location location, const Sine &sine, double amplitude);

  /// An `rlwe.polynomial` of `input`.
  mlir::Value build(mlir::ImplicitLocOpBuilder &builder, mlir::Value input) const;

private:
  /// Computes it for one ciphertext.
  mlir::OwningOpRef<rs::CircuitOp> circuit;
  int64_t degree;
  double radius, slope;
};

} // namespace ringsmith::bootstrap
