// The error analysis of ciphertexts, under a scheme's rules.

#pragma once

#include "passes/analysis/ErrorAnalysis.h"
#include "passes/schemes/Scheme.h"

namespace ringsmith {

class NoiseModel : public ErrorModel {
public:
  explicit NoiseModel(const rlwe::Rules &rules) : rules(rules) {}

  std::optional<rs::ErrorTerms> describe(mlir::Value value,
                                         const rs::Errors &errors) const override;
  rs::ErrorTerms describeCopy(mlir::Value from, mlir::Value to,
                              const rs::Errors &errors) const override;

  const rlwe::Rules &rules;
  /// Of each ciphertext that has been described.
  mutable rs::Errors magnitudes;
};

class NoiseAnalysis {
public:
  explicit NoiseAnalysis(const Scheme &scheme) : scheme(scheme), model(scheme), errors(model) {}
  /// Analyses a whole circuit.
  NoiseAnalysis(const Scheme &scheme, rs::CircuitOp circuit)
      : scheme(scheme), model(scheme), errors(model, circuit) {}

  /// The largest bounds in a batch.
  Noise worst(mlir::Value value) const {
    return {errors.worst(value), *llvm::max_element(model.magnitudes.at(value))};
  }
  NoiseVerdict judge(rlwe::OutputOp output) const {
    return scheme.judge(output, worst(output.getValue()));
  }

  const Scheme &scheme;
  const NoiseModel model;
  ErrorAnalysis errors;
};

/// Whether each result's noise is within its bounds.
bool isQuietEnough(rs::CircuitOp circuit, const Scheme &scheme);

} // namespace ringsmith
