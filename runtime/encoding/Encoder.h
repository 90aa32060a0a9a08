// Between the slots of any plaintext space and polynomials.

#pragma once

#include "runtime/encoding/BitSlots.h"
#include "runtime/encoding/PlainSpace.h"
#include "runtime/encoding/SlotTransform.h"
#include "runtime/encoding/WidePolynomial.h"
#include "runtime/kernels/Ring.h"
#include "runtime/math/Array.h"

#include <memory>

namespace ringsmith {

/// Arrays hold reals if the space is approximate, and otherwise residues modulo t. Any number of
/// threads may share an encoder.
class Encoder {
public:
  Encoder(const Ring &ring, const PlainSpace &plain);

  /// Only public values may be searched for a shorter period, since the time taken would show it.
  /// Only they are rounded at random; the rounding of secret ones is lost in their noise.
  enum class Secrecy : uint8_t { Secret, Public };

  /// The polynomial whose slots hold the elements at `positions`, as `Packing` gives them:
  /// round(scale * m) if approximate, else factor * m modulo t, centred. No element exceeds
  /// `largest` in magnitude, which matters only if approximate.
  WidePolynomial encode(const Array &array, std::span<const int64_t> positions, const Scale &scale,
                        double largest, Secrecy secrecy) const;

  /// Such a polynomial's coefficients are under 2^bits in magnitude.
  unsigned coefficientBits(const Scale &scale, double largest) const;

  /// All slots of an approximate plaintext, whose coefficients are already divided by its scale.
  ComplexSlots::Values decodeApproximate(std::span<const double> coefficients) const;

  /// All slots of an exact plaintext, or the coefficients of its one polynomial. Its coefficients
  /// are already divided by its scale's factor, and the result takes the place of the first.
  std::span<uint64_t> decodeExact(std::span<uint64_t> coefficients) const;

private:
  WidePolynomial encodeApproximate(ComplexSlots::Values slots, double scale, unsigned bits,
                                   Secrecy secrecy) const;
  ModularSlots::Values interpolateExact(ModularSlots::Values slots) const;

  uint32_t degree;
  PlainSpace plain;
  std::unique_ptr<ComplexSlots> complexSlots;
  std::unique_ptr<ModularSlots> modularSlots;
  std::unique_ptr<BitSlots> bitSlots;
};

} // namespace ringsmith
