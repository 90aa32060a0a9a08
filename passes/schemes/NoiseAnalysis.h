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

  /// The noise before a cut, as a share of what that allows.
  long double shareOf(rlwe::AssumeOp cut) const {
    return errors.worst(cut.getInput()) / *cut.getTolerance();
  }

  const Scheme &scheme;
  const NoiseModel model;
  ErrorAnalysis errors;
};

/// The cuts of a calibrated circuit.
llvm::SmallVector<rlwe::AssumeOp> cutsOf(rs::CircuitOp circuit);

/// Whether the noise of each result and each cut is within its bounds.
bool isQuietEnough(rs::CircuitOp circuit, const Scheme &scheme);

} // namespace ringsmith
