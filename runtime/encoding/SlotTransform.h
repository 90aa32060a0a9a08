// Between a polynomial's coefficients and its slots, for complex and for modular values alike.

#pragma once

#include "runtime/math/Multiplier.h"
#include "runtime/math/Secret.h"

#include <complex>
#include <span>
#include <vector>

namespace ringsmith {

/// Slots are the values at the roots of X^n - i. A real polynomial of degree under 2n has the same
/// values there once its upper half is folded into the imaginary parts.
class ComplexArithmetic {
public:
  using Value = std::complex<double>;
  static constexpr uint32_t rootsPerSlot = 4;

  /// Each power of the root is rounded from integer arithmetic, so it is the same on any machine.
  explicit ComplexArithmetic(unsigned slotBits);

  struct Constant {
    Value value;
    Value operator()(Value x) const {
      return {x.real() * value.real() - x.imag() * value.imag(),
              x.real() * value.imag() + x.imag() * value.real()};
    }
  };

  Constant rootPower(uint32_t exponent) const;
  static Constant reciprocal(uint32_t count) { return {1.0 / count}; }
  static Value add(Value a, Value b) { return a + b; }
  static Value subtract(Value a, Value b) { return a - b; }

private:
  uint32_t quarterTurn;
  /// The powers up to an eighth of a turn.
  std::vector<Value> octant;
};

/// Slots are the values at the roots of X^n + 1 modulo t.
class ModularArithmetic {
public:
  using Value = uint64_t;
  using Constant = Multiplier;
  static constexpr uint32_t rootsPerSlot = 2;

  ModularArithmetic(unsigned slotBits, uint64_t modulus);

  Constant rootPower(uint32_t exponent) const { return {powers[exponent], modulus}; }
  Constant reciprocal(uint32_t count) const;
  Value add(Value a, Value b) const { return addResidues(a, b, modulus); }
  Value subtract(Value a, Value b) const { return subtractResidues(a, b, modulus); }

private:
  uint64_t modulus;
  std::vector<Value> powers;
};

/// Each function takes any power of two of values up to n = 2^slotBits. Fewer stand for slots that
/// repeat (within each row, if modular), and for a polynomial in a power of X.
template <typename Arithmetic>
class SlotTransform {
public:
  using Values = SecretVector<typename Arithmetic::Value>;

  SlotTransform(unsigned slotBits, Arithmetic arithmetic);

  Values evaluate(Values coefficients) const;
  Values interpolate(const Values &slots) const;

private:
  Arithmetic arithmetic;
  /// As a heap: node k splits X^2h - w^2 into X^h - w and X^h + w, with w = roots[k].
  std::vector<typename Arithmetic::Constant> roots, inverseRoots;
  /// With n values, slot j is leaf `leaves[n + j]` of that tree.
  std::vector<uint32_t> leaves;
};

using ComplexSlots = SlotTransform<ComplexArithmetic>;
using ModularSlots = SlotTransform<ModularArithmetic>;

} // namespace ringsmith
