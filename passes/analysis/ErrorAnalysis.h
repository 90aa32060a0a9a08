// The one analysis of errors: of fits and rounding in arrays, and of noise in ciphertexts.
//
// Ops bound their errors as sums of gains times their operands' errors, plus sources of their own.
// Going forward adds these up, which checks a choice of degrees or primes. Going backward finds how
// much each source matters to the results, which guides that choice.

#pragma once

#include "dialects/rs/Errors.h"
#include "dialects/rs/Rs.h"

namespace ringsmith {

/// What a stage knows of its values.
class ErrorModel {
public:
  virtual ~ErrorModel() = default;

  /// The terms of a value, given the errors of those before it; or nothing if it has no error.
  virtual std::optional<rs::ErrorTerms> describe(mlir::Value value,
                                                 const rs::Errors &errors) const = 0;
  /// The terms by which `from` becomes `to`, as a loop's state or its result.
  virtual rs::ErrorTerms describeCopy(mlir::Value from, mlir::Value to,
                                      const rs::Errors &errors) const = 0;
};

/// A value whose cells may err by these amounts.
struct Tolerance {
  mlir::Value value;
  rs::Amounts allowed;
};

/// A number for each account.
using Ledger = std::map<rs::Account, long double>;

/// Errors add up in full, as if they were correlated, so the bounds hold whatever is shared.
class ErrorAnalysis {
public:
  explicit ErrorAnalysis(const ErrorModel &model) : model(model) {}
  /// Analyses a whole circuit.
  ErrorAnalysis(const ErrorModel &model, rs::CircuitOp circuit);

  /// Analyses a loop, or one value outside all loops. What it reads must have been.
  void visit(rs::RepeatOp loop);
  void visit(mlir::Value value);

  const rs::Errors &all() const { return errors; }
  long double worst(mlir::Value value) const;

  /// Goes forward again with the gains as they were found, and each account's sources times its
  /// factor. An account that `factors` lacks has 1.
  void rescale(rs::CircuitOp circuit, const Ledger &factors);

  /// Goes backward: how much each account adds to the sum of some cells' errors times their
  /// `weights`.
  Ledger contributions(rs::CircuitOp circuit, rs::Errors weights) const;

  /// The factors for the accounts of `portions`, such that the errors just meet their tolerances
  /// and each account takes about its portion of them. One that reaches no tolerance gets infinity.
  Ledger share(rs::CircuitOp circuit, llvm::ArrayRef<Tolerance> tolerances, const Ledger &portions);

private:
  struct Node {
    rs::ErrorTerms terms;
    /// The errors of the rows, if cells have several.
    rs::Amounts rows;
  };

  void visit(mlir::Operation *op);
  rs::Amounts evaluate(Node &node) const;
  rs::Amounts copy(mlir::Value from, mlir::Value to) const;

  void retrace(mlir::Block &block, rs::Errors &weights, Ledger &ledger) const;
  void retrace(rs::RepeatOp loop, rs::Errors &weights, Ledger &ledger) const;
  void retrace(const Node &node, const rs::Amounts &own, rs::Errors &weights, Ledger &ledger) const;

  const ErrorModel &model;
  rs::Errors errors;
  llvm::DenseMap<mlir::Value, Node> nodes;
  /// Set while `rescale` runs.
  const Ledger *factors = nullptr;
};

} // namespace ringsmith
