// All that differs between RLWE and LTV, on the side of the secret key.

#pragma once

#include "runtime/client/Workspace.h"

namespace ringsmith {

/// The largest |s(zeta)|^2 over the roots of the ring's polynomial.
double peakSquared(const Ring &ring, std::span<const int64_t> coefficients);

/// A secret key in a workspace. With s its ternary polynomial, a ciphertext's phase is c0 + c1 * s,
/// or under LTV f * c with f = t * s + 1.
class SecretKey {
public:
  /// The polynomials of a workspace that a key needs, at most.
  static uint32_t footprint(const Parameters &parameters);

  SecretKey(Workspace &workspace, const Document &key, Window primes);
  /// From the coefficients of s.
  SecretKey(Workspace &workspace, const Parameters &parameters, SecretVector<int64_t> coefficients,
            Window primes);

  /// s, or f under LTV.
  const Batch &polynomial() const { return secret; }

  /// Must precede `seal`. It fails if f has no inverse, which key generation rules out.
  bool prepareSealing();

  /// Makes the stored parts of ciphertexts of the given phases. The parts that `seed` stands for,
  /// from number `firstIndex` on, take one more batch of the workspace.
  void seal(const Batch &out, const Batch &phases, const Seed &seed, uint32_t firstIndex);

  void open(const Batch &phases, const Batch &ciphertexts);

private:
  void conjugate(const Batch &out, const Batch &in, uint32_t galois);
  void multiply(const Batch &product, const Batch &factor, const Batch &scratch);

  Workspace &workspace;
  const Ring &ring;
  bool ltv;
  Batch secret;
  /// 1/f.
  Batch inverse;
};

} // namespace ringsmith
