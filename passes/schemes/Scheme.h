// All that the passes know of a scheme: its formulas, the noise that they add, and its chain.

#pragma once

#include "dialects/poly/PolyBuilder.h"
#include "dialects/rlwe/Rules.h"
#include "passes/schemes/PrimePool.h"

namespace ringsmith {

using rlwe::Effect;
using rlwe::Multiplier;
using rlwe::Noise;
using rlwe::Sources;

/// One level of a proposed chain.
struct Rung {
  /// The primes that it has at the back, over those of the level below.
  std::vector<uint32_t> primes = {};
  Scale scale = {};
  /// How many of the chain's front primes it has.
  uint32_t front = 0;
};

/// A modulus chain.
struct Chain {
  /// Small primes that come and go from level to level, in the order in which they come.
  std::vector<uint32_t> front = {};
  /// From level 0 up.
  std::vector<Rung> rungs;
  /// What level 0 needs; and its primes, if its scale follows from them.
  double baseBits = 0;
  std::vector<uint32_t> base = {};
  /// The size of all its primes. If it is over `ChainRequest::maxBits`, it is an estimate, and
  /// `rungs` has only the levels that were reached.
  double bits = 0;
};

struct ChainStyle {
  /// Large primes, and so few. Otherwise they are as small as noise allows.
  bool fewPrimes;
  /// Front primes, which make levels fit their needs better, at the price of dearer rescales.
  /// Otherwise each level is a prefix of the next.
  bool windows;
};

struct ChainRequest {
  unsigned depth;
  ChainStyle style;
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

class Scheme : public rlwe::Rules {
public:
  Scheme(rs::Setting setting, rs::CircuitOp circuit)
      : Rules(std::move(setting)), circuit(circuit) {}

  // The shape of a circuit.

  /// Whether ciphertexts of different degrees can be added.
  virtual bool mixesDegrees() const { return true; }
  /// Whether the scale follows from the modulus alone. Then rescaling is the only way to a lower
  /// level, and may cross several.
  virtual bool isScaleInvariant() const { return false; }
  /// Whether an input of such a scheme may also reach a lower level by dropping primes.
  virtual bool dropsPrimesFreely() const { return false; }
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
                               mlir::Value rhs, const rs::Products &products) const;
  /// The integer by which an operand is multiplied when it descends: near the ratio of the two
  /// moduli, so that the rescale that follows leaves its scale about as it was.
  long double descentFactor(Type from, Type to) const;

  // Results.

  virtual NoiseVerdict judge(rlwe::OutputOp output, Noise noise) const = 0;
  /// The statistical strength of flooding, for a scheme whose results carry noise.
  virtual double floodingBits() const { return INFINITY; }
  /// log2 of the error, or of its share of the modulus, for people to read.
  virtual double errorBits(Noise noise, Type type) const = 0;

  // Parameters.

  /// Gives nothing if the style has nothing to offer.
  virtual std::optional<Chain> proposeChain(const ChainRequest &request, PrimePool &pool) = 0;
  /// Fills in what follows from the primes of `chosen`.
  virtual void complete(rs::Setting & /*chosen*/) const {}
  /// Fails, with a diagnostic, if no modulus could make the results accurate enough.
  virtual mlir::LogicalResult checkPrecision() { return mlir::success(); }
  /// Names the line whose range costs most, if ranges cost anything.
  virtual void noteWidestRange(mlir::InFlightDiagnostic & /*error*/) const {}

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
  /// key's own errors in a key switch. With no gadget the last is an estimate.
  long double encryptionNoise() const;
  long double roundingNoise() const;
  long double keyNoise(unsigned level, const Gadget *gadget) const;

  mutable rs::CircuitOp circuit;
};

/// The scheme that `setting` names.
std::unique_ptr<Scheme> makeScheme(rs::CircuitOp circuit, rs::Setting setting);
inline std::unique_ptr<Scheme> makeScheme(rs::CircuitOp circuit) {
  return makeScheme(circuit, rs::Setting(circuit));
}

std::unique_ptr<Scheme> makeCkks(rs::Setting setting, rs::CircuitOp circuit);
std::unique_ptr<Scheme> makeBfv(rs::Setting setting, rs::CircuitOp circuit);
std::unique_ptr<Scheme> makeBgv(rs::Setting setting, rs::CircuitOp circuit);
std::unique_ptr<Scheme> makeLtv(rs::Setting setting, rs::CircuitOp circuit);

} // namespace ringsmith
