// All that the passes know of a scheme: its formulas, and the noise that they add.

#pragma once

#include "dialects/poly/PolyBuilder.h"
#include "dialects/rlwe/Rlwe.h"
#include "passes/schemes/PrimePool.h"
#include "passes/schemes/Setting.h"

namespace ringsmith {

/// Bounds on one ciphertext, over all roots of the ring's polynomial. In an approximate scheme they
/// are in the message's units. In an exact one `error` bounds v, which holds the message too (see
/// `Scale`), and `magnitude` is 0.
struct Noise {
  long double error = 0;
  long double magnitude = 0;

  Noise &operator+=(const Noise &other) {
    error += other.error;
    magnitude += other.magnitude;
    return *this;
  }
};

/// A modulus chain, all but the primes of level 0.
struct Chain {
  /// From level 0 up: the primes that a level has over the one below it, and its scale.
  std::vector<std::vector<uint32_t>> primes;
  std::vector<Scale> scales;
  /// What level 0 needs.
  double baseBits = 0;
  /// The size of the whole chain. If it is over `ChainRequest::maxBits`, it is an estimate, and
  /// `primes` has only the levels that were reached.
  double bits = 0;
};

struct ChainRequest {
  unsigned depth;
  /// Prefer few, large primes to the fewest bits.
  bool wide;
  /// Bits to add to the estimated needs, after these fell short.
  double slack;
  double maxBits;
};

/// What the client is told of a result's noise.
struct NoiseVerdict {
  /// The noise as a share of what the result can bear. It is right if this is at most 1.
  long double share;
  int32_t noiseBits;
  double flooding = 0;
};

class Scheme {
public:
  using Type = rlwe::CiphertextType;

  Scheme(Setting setting, mlir::func::FuncOp circuit)
      : setting(std::move(setting)), circuit(circuit) {}
  virtual ~Scheme() = default;

  // The shape of a circuit.

  /// The polynomials of a ciphertext. The last one has the highest power of the secret.
  virtual int64_t parts(unsigned degree) const { return degree + 1; }
  /// Whether ciphertexts of different degrees can be added.
  virtual bool mixesDegrees() const { return true; }
  /// Whether multiplying by this scalar gives a raised result.
  virtual bool spendsLevel(long double weight) const = 0;
  /// Whether the scale follows from the modulus alone. Then rescaling is the only way to a lower
  /// level, and may cross several.
  virtual bool isScaleInvariant() const { return false; }
  /// Why the scheme is insecure at any size, or nothing.
  virtual llvm::StringRef weakness() const { return ""; }

  // Formulas.

  virtual Scale scaleOf(Type type) const = 0;
  /// The scale of a multiplier that takes a ciphertext of type `from` to type `to`.
  virtual Scale ratio(Type from, Type to) const = 0;
  /// The integer that stands for `weight` at the scale `ratio`.
  virtual long double encodeScalar(long double weight, Scale ratio) const = 0;
  /// The polynomials of `op`, which multiplies ciphertexts. `products` pairs their parts.
  virtual mlir::Value multiply(poly::PolyBuilder &builder, rlwe::DotOp op, mlir::Value lhs,
                               mlir::Value rhs, const Products &products) const;
  /// How many primes `multiply` needs beside the operands' own.
  virtual size_t auxiliaryPrimes(rlwe::DotOp /*op*/) const { return 0; }

  // Noise.

  virtual Noise fresh(Type type, long double magnitude) const = 0;
  virtual Noise addend(Type type, long double magnitude) const = 0;
  /// A plaintext that takes type `from` to type `to`, and repeats every `period` slots.
  virtual Noise multiplier(Type from, Type to, long double magnitude, uint32_t period) const = 0;
  virtual Noise weigh(Noise noise, long double weight, Type from, Type to) const = 0;
  /// The noise of one term of `op`, given its factors'.
  virtual Noise product(rlwe::DotOp op, Noise lhs, Noise rhs) const;
  virtual long double keySwitchError(Type type) const = 0;
  virtual Noise rescale(Noise noise, Type from, Type to) const = 0;
  virtual NoiseVerdict judge(unsigned result, Noise noise) const = 0;
  /// The statistical strength of flooding, for a scheme whose results carry noise.
  virtual double floodingBits() const { return INFINITY; }
  /// log2 of the error, or of its share of the modulus, for people to read.
  virtual double errorBits(Noise noise, Type type) const = 0;

  // Parameters.

  virtual Chain proposeChain(const ChainRequest &request, PrimePool &pool) = 0;
  /// Fills in what follows from the primes of `chosen`.
  virtual void complete(Setting & /*chosen*/) const {}
  /// Fails, with a diagnostic, if no modulus could make the results accurate enough.
  virtual mlir::LogicalResult checkPrecision() { return mlir::success(); }

  Setting setting;

protected:
  /// A bound on a standard complex Gaussian, which holds for all of them in an evaluation but with
  /// the scheme's failure probability. A sum of many small terms counts as Gaussian.
  virtual long double gaussian() const;
  /// The same for g * sqrt(|g'|^2 + c), with g and g' independent.
  virtual long double gaussianProduct(long double c) const;
  /// -log2 of the probability with which an evaluation may fail.
  virtual unsigned failureBits() const = 0;
  /// -ln of the probability with which one bound may fail.
  long double tailExponent() const;
  /// A bound on the root mean square of c0 + c1 * s, for parts of magnitude 1.
  virtual long double secretGain() const;

  /// The noise, in the phase, of encrypting with the public key; of rounding each part; and of the
  /// key's own errors in a key switch. Until digits are chosen the last is an estimate.
  long double encryptionNoise() const;
  long double roundingNoise() const;
  long double keyNoise(unsigned level) const;

  mutable mlir::func::FuncOp circuit;
};

/// The scheme that `setting` names, for the circuit of `module`.
std::unique_ptr<Scheme> makeScheme(mlir::ModuleOp module, Setting setting);
inline std::unique_ptr<Scheme> makeScheme(mlir::ModuleOp module) {
  return makeScheme(module, Setting(module));
}

/// The least b for which no element of a result exceeds 2^b in magnitude.
int32_t boundBitsOf(mlir::func::FuncOp circuit, unsigned result);

std::unique_ptr<Scheme> makeCkks(Setting setting, mlir::func::FuncOp circuit);
std::unique_ptr<Scheme> makeBfv(Setting setting, mlir::func::FuncOp circuit);
std::unique_ptr<Scheme> makeBgv(Setting setting, mlir::func::FuncOp circuit);
std::unique_ptr<Scheme> makeLtv(Setting setting, mlir::func::FuncOp circuit);

} // namespace ringsmith
