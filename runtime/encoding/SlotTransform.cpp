#include "runtime/encoding/SlotTransform.h"

#include "runtime/encoding/Roots.h"
#include "runtime/kernels/Slots.h"
#include "runtime/math/Primes.h"

#include <gmpxx.h>

#include <bit>

namespace ringsmith {
namespace {

/// Reverses the bits of an index under `count`, a power of two.
uint32_t reversed(uint32_t index, uint32_t count) {
  return reverseBits(index, std::bit_width(count)) >> 1;
}

} // namespace

ComplexArithmetic::ComplexArithmetic(unsigned slotBits) : quarterTurn(1U << slotBits) {
  constexpr unsigned fractionBits = 126;
  const mpz_class one = mpz_class(1) << fractionBits;
  // cos(a/2) = sqrt((1 + cos a) / 2) and sin(a/2) = sin a / (2 cos(a/2)), from a right angle down.
  mpz_class cosine = 0;
  mpz_class sine = one;
  for (unsigned halving = 0; halving < slotBits; ++halving) {
    cosine = sqrt(mpz_class((one + cosine) << (fractionBits - 1)));
    sine = (sine << (fractionBits - 1)) / cosine;
  }

  const auto rounded = [](const mpz_class &value) {
    return static_cast<double>(mpz_class(value >> (fractionBits - 62)).get_si()) * 0x1p-62;
  };
  mpz_class x = one;
  mpz_class y = 0;
  for (uint32_t exponent = 0; exponent <= quarterTurn / 2; ++exponent) {
    octant.emplace_back(rounded(x), rounded(y));
    const mpz_class turned = (x * cosine - y * sine) >> fractionBits;
    y = (x * sine + y * cosine) >> fractionBits;
    x = turned;
  }
}

ComplexArithmetic::Constant ComplexArithmetic::rootPower(uint32_t exponent) const {
  const uint32_t angle = exponent % quarterTurn;
  const Value near = octant[std::min(angle, quarterTurn - angle)];
  Value value = angle < octant.size() ? near : Value(near.imag(), near.real());
  for (uint32_t turn = 0; turn < exponent / quarterTurn; ++turn)
    value = {-value.imag(), value.real()};
  return {value};
}

ModularArithmetic::ModularArithmetic(unsigned slotBits, uint64_t modulus)
    : modulus(modulus), powers{1} {
  if (slotBits == 0)
    return;
  const Multiplier root(slotRoot(modulus, slotBits), modulus);
  while (powers.size() < rootsPerSlot << slotBits)
    powers.push_back(root(powers.back()));
}

Multiplier ModularArithmetic::reciprocal(uint32_t count) const {
  return {inverseMod(count, modulus), modulus};
}

template <typename Arithmetic>
SlotTransform<Arithmetic>::SlotTransform(unsigned slotBits, Arithmetic arithmetic)
    : arithmetic(std::move(arithmetic)), roots{this->arithmetic.rootPower(0)}, inverseRoots(roots),
      leaves(1) {
  constexpr uint32_t spacing = Arithmetic::rootsPerSlot;
  const uint32_t order = spacing << slotBits;
  // Among `count` nodes of one depth, node k has the root of order spacing * count whose exponent
  // is spacing * reversed(k) + 1.
  for (uint32_t count = 1; count <= 1U << slotBits; count *= 2) {
    const uint32_t mask = spacing * count - 1;
    const uint32_t rowLength = spacing * count / 4;
    for (uint32_t slot = 0, exponent = 1; slot < count; ++slot, exponent *= 5)
      leaves.push_back(
          reversed(((slot < rowLength ? exponent : -exponent) & mask) / spacing, count));
    for (uint32_t node = 0; node < count && count < 1U << slotBits; ++node) {
      const uint32_t exponent =
          (spacing * reversed(node, count) + 1) * (order / spacing / count / 2);
      roots.push_back(this->arithmetic.rootPower(exponent));
      inverseRoots.push_back(this->arithmetic.rootPower(order - exponent));
    }
  }
}

// (u, v) -> (u + wv, u - wv), from the root of the tree to its leaves.
template <typename Arithmetic>
auto SlotTransform<Arithmetic>::evaluate(Values coefficients) const -> Values {
  const size_t size = coefficients.size();
  for (size_t half = size / 2, node = 1; half >= 1; half /= 2)
    for (size_t first = 0; first < size; first += 2 * half) {
      const auto root = roots[node++];
      for (size_t i = first; i < first + half; ++i) {
        const auto product = root(coefficients[i + half]);
        coefficients[i + half] = arithmetic.subtract(coefficients[i], product);
        coefficients[i] = arithmetic.add(coefficients[i], product);
      }
    }
  Values slots(size);
  for (size_t slot = 0; slot < size; ++slot)
    slots[slot] = coefficients[leaves[size + slot]];
  return slots;
}

// (u, v) -> (u + v, (u - v) / w), from the leaves to the root.
template <typename Arithmetic>
auto SlotTransform<Arithmetic>::interpolate(const Values &slots) const -> Values {
  const size_t size = slots.size();
  const auto reciprocal = arithmetic.reciprocal(size);
  Values values(size);
  for (size_t slot = 0; slot < size; ++slot)
    values[leaves[size + slot]] = reciprocal(slots[slot]);
  for (size_t half = 1; half < size; half *= 2)
    for (size_t first = 0, node = size / half / 2; first < size; first += 2 * half) {
      const auto root = inverseRoots[node++];
      for (size_t i = first; i < first + half; ++i) {
        const auto difference = arithmetic.subtract(values[i], values[i + half]);
        values[i] = arithmetic.add(values[i], values[i + half]);
        values[i + half] = root(difference);
      }
    }
  return values;
}

template class SlotTransform<ComplexArithmetic>;
template class SlotTransform<ModularArithmetic>;

} // namespace ringsmith
