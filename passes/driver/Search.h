// Chooses scheme, ring and packing, by sketching the circuit under each and comparing prices.

#pragma once

#include "passes/driver/Attempts.h"
#include "passes/rlwe/Price.h"
#include "runtime/plan/Plan.h"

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

/// `circuit` is in normal form, and the chosen one is a sketch. Fails with a diagnostic. It may
/// pass over all that cannot beat a `rival`, and then fail too. It tries only programs that have
/// `bootstraps`, or only those that have none.
mlir::FailureOr<Choice> search(rs::CircuitOp circuit, bool bootstraps,
                               const Alternative *rival = nullptr);

/// The cheapest way to bootstrap an attempt that has been lowered. Fails with a diagnostic.
mlir::FailureOr<Choice> searchBootstraps(const Attempt &attempt, bool secure);

/// The ways in which such an attempt may bootstrap under the chain of `setting`.
std::vector<Refreshing> refreshingsUnder(const Attempt &attempt, const rs::Setting &setting);

/// Reads an earlier manifest, and notes on a traced circuit what the early passes need of it.
mlir::FailureOr<Manifest> adoptManifest(rs::CircuitOp circuit, llvm::StringRef text);

/// Like `search`, but so that `circuit` takes the keys and ciphertexts of `earlier`.
mlir::FailureOr<Choice> followManifest(rs::CircuitOp circuit, bool bootstraps,
                                       const Manifest &earlier);

/// Has `plan` take the rows that the clients of `earlier` send. Fails if it `reads` others.
mlir::LogicalResult followSentRows(rs::CircuitOp circuit, Plan &plan, const llvm::BitVector &reads,
                                   const Manifest &earlier);

/// Gives `plan` the keys and the secret inputs of `earlier` that it has no use for itself.
void joinManifest(Plan &plan, const Manifest &earlier);

} // namespace ringsmith
