// What ops must know of a scheme, to say what noise they add and what they cost.

#pragma once

#include "dialects/rlwe/Rlwe.h"
#include "dialects/rs/Errors.h"
#include "dialects/rs/Setting.h"

namespace ringsmith::rlwe {

/// Bounds on one ciphertext, over all roots of the ring's polynomial. In an approximate scheme they
/// are in the message's units. In an exact one `error` bounds v, which holds the message too (see
/// `Scale`), and `magnitude` is 0.
struct Noise {
  long double error = 0;
  long double magnitude = 0;
};

/// New error, and the account of the choice that scales it.
struct Source {
  long double amount;
  rs::Account account = rs::fixedAccount;
};
using Sources = llvm::SmallVector<Source, 3>;

inline long double totalOf(const Sources &sources) {
  long double total = 0;
  for (const Source &source : sources)
    total += source.amount;
  return total;
}

/// A scalar or a plaintext, as it multiplies ciphertexts: its size, and how far it is off.
struct Multiplier {
  long double size;
  Sources errors = {};
};

/// The error of a step is these gains times its operands' errors, plus the `added` ones.
struct Effect {
  long double gain = 1, rhsGain = 0;
  Sources added = {};
};

class Rules {
public:
  using Type = CiphertextType;

  explicit Rules(rs::Setting setting) : setting(std::move(setting)) {}
  virtual ~Rules() = default;

  /// The polynomials of a ciphertext. The last one has the highest power of the secret.
  virtual int64_t parts(unsigned degree) const { return degree + 1; }
  /// How many primes a product needs beside the operands' own.
  virtual size_t auxiliaryPrimes(DotOp /*op*/) const { return 0; }

  /// A count of work in this ring, with nothing in it yet.
  rs::Work noWork() const { return rs::Work(setting.ring, static_cast<double>(parts(1))); }
  Window primesOf(Type type) const { return setting.levels[type.getLevel()].primes; }
  double rowsOf(Type type) const {
    return static_cast<double>(type.getBatch() * parts(type.getDegree()) * primesOf(type).size());
  }
  /// The search asks this for each of its candidates, so it is counted once. The op must not
  /// change.
  const KeyUse &useOf(KeySwitchOpInterface op) const;
  /// That of an op's keys. Until keys are chosen it is null, and the op's terms need no counting.
  const Gadget *gadgetOf(KeySwitchOpInterface op) const {
    if (setting.keys.empty())
      return nullptr;
    return setting.gadgetFor(typeOf(op->getResult(0)).getLevel(), useOf(op).galois);
  }
  /// Whether an operand lacks some primes of the level into which it is weighed. Then dropping
  /// primes cannot take it there, and it *descends* by a rescale that keeps its scale.
  bool descends(Type from, Type to) const { return !primesOf(from).contains(primesOf(to)); }
  /// Ops of one block and level share the descent of an operand. The first to ask pays for it.
  bool paysForDescent(mlir::Operation *op, mlir::Value operand) const {
    const std::tuple key(operand, op->getBlock(), typeOf(op->getResult(0)).getLevel());
    return payers.try_emplace(key, op).first->second == op;
  }

  virtual Sources fresh(Type type, long double magnitude) const = 0;
  virtual Sources addend(Type type, long double magnitude) const = 0;
  /// These two take an operand of type `from` to type `to`. A plaintext repeats every `period`
  /// slots.
  virtual Multiplier scalar(long double weight, Type from, Type to) const = 0;
  virtual Multiplier plaintext(long double magnitude, uint32_t period, Type from,
                               Type to) const = 0;
  /// One product of two ciphertexts.
  virtual Effect product(DotOp op, Noise lhs, Noise rhs) const;
  virtual Effect rescale(Type from, Type to, long double magnitude) const = 0;
  /// Of one rounded division, at the scale of `type`.
  virtual Source rounding(Type type) const = 0;
  /// Of the key's own errors and the division by P, at the scale of `type` and the primes of
  /// `level`.
  virtual Source keySwitch(Type type, unsigned level, const Gadget *gadget) const = 0;

  rs::Setting setting;

private:
  mutable std::map<mlir::Operation *, KeyUse> uses;
  mutable llvm::DenseMap<std::tuple<mlir::Value, mlir::Block *, unsigned>, mlir::Operation *>
      payers;
};

/// The work of a block's ops, those in its loops, procedures and polynomials too.
rs::Work workOf(mlir::Block &block, const Rules &rules);

} // namespace ringsmith::rlwe
