#include "runtime/encoding/Encoder.h"

#include "runtime/encoding/Packing.h"
#include "runtime/math/Error.h"
#include "runtime/math/Primes.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

namespace ringsmith {
namespace {

template <typename Values>
Values gather(std::span<const int64_t> positions, Encoder::Secrecy secrecy, auto element) {
  Values slots(positions.size());
  for (size_t slot = 0; slot < slots.size(); ++slot)
    if (positions[slot] != Packing::padding)
      slots[slot] = element(positions[slot]);
  while (secrecy == Encoder::Secrecy::Public && slots.size() > 1) {
    const size_t half = slots.size() / 2;
    if (!std::ranges::equal(std::span(slots).first(half), std::span(slots).last(half)))
      break;
    slots.resize(half);
  }
  return slots;
}

/// Rounds 2.3 up with probability 0.3, and down otherwise.
///
/// To nearest, the errors would follow the values: one small slot among zeros gives N coefficients
/// that all round to 0, and N errors that add up in that slot. At random they are independent, and
/// add up to about sqrt(N). The seed is a hash of the values, so every machine gives the same bits,
/// and no values can be chosen to suit the draws.
void roundAtRandom(std::span<double> reals) {
  std::mt19937_64 draws(XXH3_64bits(reals.data(), reals.size_bytes()));
  for (double &real : reals) {
    const double below = std::floor(real);
    real = below + static_cast<double>(static_cast<double>(draws() >> 11) * 0x1p-53 < real - below);
  }
}

} // namespace

Encoder::Encoder(const Ring &ring, const PlainSpace &plain) : degree(ring.degree), plain(plain) {
  const unsigned bits = plain.slotBits;
  if (!plain.exact())
    complexSlots = std::make_unique<ComplexSlots>(bits, ComplexArithmetic(bits));
  else if (ring.cyclotomic != 0)
    bitSlots = std::make_unique<BitSlots>(ring.cyclotomic);
  else if (plain.polynomialLength == 0)
    modularSlots = std::make_unique<ModularSlots>(bits, ModularArithmetic(bits, plain.modulus));
}

// A coefficient is a mean of the slots, each turned by a root of unity.
unsigned Encoder::coefficientBits(const Scale &scale, double largest) const {
  if (plain.exact())
    return std::bit_width(plain.modulus);
  const double bound = largest * scale.real;
  if (!(bound < 0x1p990))
    throw Error(Error::Kind::Input, "a value is infinite, NaN or too large to encode");
  return std::ilogb(bound + 1) + 2;
}

WidePolynomial Encoder::encode(const Array &array, std::span<const int64_t> positions,
                               const Scale &scale, double largest, Secrecy secrecy) const {
  if (!plain.exact()) {
    auto slots = gather<ComplexSlots::Values>(positions, secrecy, [&](int64_t at) {
      return std::complex(array.real[at], array.imaginary.empty() ? 0 : array.imaginary[at]);
    });
    return encodeApproximate(std::move(slots), scale.real, coefficientBits(scale, largest),
                             secrecy);
  }

  const Multiplier factor(scale.factor, plain.modulus);
  const auto centred = [&](const auto &residues) {
    WidePolynomial::Limb limb{SecretVector<int64_t>(residues.size()),
                              static_cast<uint32_t>(degree / residues.size())};
    std::ranges::transform(residues, limb.values.begin(),
                           [factor, t = plain.modulus](uint64_t residue) {
                             return centreResidue(factor(residue), t);
                           });
    WidePolynomial result;
    result.limbs.push_back(std::move(limb));
    return result;
  };
  if (const size_t length = plain.polynomialLength; length != 0)
    return centred(std::span(array.integers).subspan(positions.front() * length, length));
  return centred(interpolateExact(gather<ModularSlots::Values>(
      positions, secrecy, [&](int64_t at) { return array.integers[at]; })));
}

WidePolynomial Encoder::encodeApproximate(ComplexSlots::Values slots, double scale, unsigned bits,
                                          Secrecy secrecy) const {
  const size_t count = slots.size();
  slots = complexSlots->interpolate(slots);
  SecretVector<double> reals(2 * count);
  for (size_t i = 0; i < count; ++i) {
    reals[i] = slots[i].real() * scale;
    reals[count + i] = slots[i].imag() * scale;
  }
  if (secrecy == Secrecy::Public)
    roundAtRandom(reals);
  return WidePolynomial::rounded(std::move(reals), degree / count / 2, bits);
}

ModularSlots::Values Encoder::interpolateExact(ModularSlots::Values slots) const {
  const size_t period = slots.size();
  if (period == 1)
    return slots;
  if (bitSlots)
    return bitSlots->interpolate(slots);
  // A period within a row makes two equal rows of that length.
  if (period < size_t{1} << plain.slotBits) {
    slots.resize(2 * period);
    std::copy_n(slots.data(), period, slots.data() + period);
  }
  return modularSlots->interpolate(slots);
}

ComplexSlots::Values Encoder::decodeApproximate(std::span<const double> coefficients) const {
  ComplexSlots::Values folded(degree / 2);
  for (size_t i = 0; i < folded.size(); ++i)
    folded[i] = {coefficients[i], coefficients[folded.size() + i]};
  return complexSlots->evaluate(std::move(folded));
}

std::span<uint64_t> Encoder::decodeExact(std::span<uint64_t> coefficients) const {
  const size_t count = bitSlots ? degree : std::max(plain.polynomialLength, 1U << plain.slotBits);
  for (size_t i = 0, stride = degree / count; i < count && stride != 1; ++i)
    coefficients[i] = coefficients[i * stride];
  if (plain.polynomialLength != 0)
    return coefficients.first(count);
  ModularSlots::Values values(coefficients.data(), coefficients.data() + count);
  values = bitSlots ? bitSlots->evaluate(values) : modularSlots->evaluate(std::move(values));
  std::ranges::copy(values, coefficients.begin());
  return coefficients.first(values.size());
}

} // namespace ringsmith
