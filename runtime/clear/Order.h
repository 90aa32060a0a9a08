// Comparisons in the clear. They work on long doubles, which hold every int64.

#pragma once

#include "runtime/clear/Instruction.h"
#include "runtime/math/Primes.h"

#include <algorithm>
#include <cmath>

namespace ringsmith::clear {

/// The real part of a number, or the integer nearest to 0 that has a residue.
template <typename Ring>
long double realOf(const Ring &ring, typename Ring::Number number) {
  if constexpr (std::is_integral_v<typename Ring::Number>)
    return centred(number, ring.modulus);
  else
    return std::real(number);
}

template <typename Ring>
typename Ring::Number numberOf(const Ring &ring, long double real) {
  using Number = typename Ring::Number;
  if constexpr (std::is_integral_v<Number>) {
    const auto integer = static_cast<int64_t>(real);
    return ring.modulus != 0 ? residue(integer, ring.modulus) : static_cast<Number>(integer);
  } else {
    return static_cast<decltype(std::real(Number()))>(real);
  }
}

/// Operands within `slack` of each other are equal.
inline long double ordered(Instruction::Order kind, long double a, long double b, double slack) {
  switch (kind) {
  case Instruction::Order::Greater:
    return a - b > slack ? 1 : 0;
  case Instruction::Order::Equal:
    return std::abs(a - b) <= slack ? 1 : 0;
  case Instruction::Order::Maximum:
    return std::max(a, b);
  default:
    return std::floor(std::rint(a) / b);
  }
}

} // namespace ringsmith::clear
