// Carries a scheme's noise rules through a circuit, with a bound for each ciphertext.

#pragma once

#include "passes/schemes/Scheme.h"

namespace ringsmith {

/// Errors add up in full, as if they were correlated, so the bounds hold whatever is shared.
class NoiseAnalysis {
public:
  explicit NoiseAnalysis(const Scheme &scheme) : scheme(scheme) {}
  /// Analyses a whole circuit.
  NoiseAnalysis(const Scheme &scheme, mlir::func::FuncOp circuit);

  /// Analyses one ciphertext argument or op. Its operands must have been.
  void visit(mlir::Value value);

  /// The largest bounds in a batch.
  Noise worst(mlir::Value value) const;

private:
  std::vector<Noise> propagate(mlir::Operation *op) const;
  std::vector<Noise> combine(rlwe::CombineOp op) const;
  std::vector<Noise> dot(rlwe::DotOp op) const;

  const Scheme &scheme;
  llvm::DenseMap<mlir::Value, std::vector<Noise>> noise;
};

/// The ciphertext arguments and ops of a circuit, in order.
std::vector<mlir::Value> ciphertextsOf(mlir::func::FuncOp circuit);

/// The highest level in a circuit.
unsigned depthOf(mlir::func::FuncOp circuit);

} // namespace ringsmith
