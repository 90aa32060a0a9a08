// What the exact schemes share: t * phase = v modulo Q, with v small and v = factor * m modulo t.

#pragma once

#include "passes/schemes/Scheme.h"

namespace ringsmith {

/// On its own this is BGV, with every ciphertext divided by t. Then keys need no multiple of t in
/// their noise, and switching the modulus is the same rounded division as CKKS's rescale.
///
/// A product multiplies the v, and so squares the factor; a rescale divides v and the factor by the
/// lost primes. So the factors behave like CKKS's scales, modulo t.
class Exact : public Scheme {
public:
  using Scheme::Scheme;

  Scale scaleOf(Type type) const override;
  Scale ratio(Type from, Type to) const override;
  long double encodeScalar(long double weight, Scale ratio) const override;

  Sources fresh(Type type, long double magnitude) const override;
  Sources addend(Type type, long double magnitude) const override;
  Multiplier scalar(long double weight, Type from, Type to) const override;
  Multiplier plaintext(long double magnitude, uint32_t period, Type from, Type to) const override;
  Effect rescale(Type from, Type to, long double magnitude) const override;
  rlwe::Source rounding(Type type) const override;
  rlwe::Source keySwitch(Type type, unsigned level, const Gadget *gadget) const override;
  NoiseVerdict judge(rlwe::OutputOp output, Noise noise) const override;
  double errorBits(Noise noise, Type type) const override;

  std::optional<Chain> proposeChain(const ChainRequest &request, PrimePool &pool) override;

protected:
  unsigned failureBits() const override { return 128; }

  /// The primes to drop from a modulus whose noise stands `excess` bits over that of rounding.
  virtual std::vector<uint32_t> primesToDrop(double excess, bool fewPrimes, PrimePool &pool) const;
  /// A bound on the coefficients of v, in units of their deviation.
  virtual long double coefficientTail() const;

  long double plainModulus() const { return setting.plain.modulus; }
  /// The modulus of a level. While a chain is proposed, only ratios of these are known.
  long double modulusAt(unsigned level) const;

private:
  long double coefficientBound(Noise noise) const;

  /// Those of the chain that is being proposed, and the factor by which to overrate key switches.
  std::vector<long double> proposedModuli;
  long double caution = 1;
};

} // namespace ringsmith
