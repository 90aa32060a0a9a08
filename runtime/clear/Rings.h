// The kinds of number that a clear program computes with. Each reads and writes arrays, and has
// mulAdd(sum, a, b) = sum + a * b.

#pragma once

#include "runtime/clear/Program.h"
#include "runtime/math/Primes.h"

namespace ringsmith::clear {

/// The real parts of an array, from its integers if it has them: a double may not hold those.
template <typename Number>
std::vector<Number> realParts(const Array &array) {
  if (!array.integers.empty())
    return {array.integers.begin(), array.integers.end()};
  return {array.real.begin(), array.real.end()};
}

template <typename Float>
struct Reals {
  using Number = Float;

  static Number mulAdd(Number sum, Number a, Number b) { return sum + a * b; }
  static std::vector<Number> read(const Array &array) { return realParts<Number>(array); }
  static void write(const std::vector<Number> &numbers, Array &array) {
    array.real.assign(numbers.begin(), numbers.end());
  }
};

template <typename Float>
struct Complexes {
  using Number = std::complex<Float>;

  static Number mulAdd(Number sum, Number a, Number b) { return sum + a * b; }
  static std::vector<Number> read(const Array &array) {
    std::vector<Number> numbers = realParts<Number>(array);
    for (size_t i = 0; i < array.imaginary.size(); ++i)
      numbers[i].imag(array.imaginary[i]);
    return numbers;
  }
  static void write(const std::vector<Number> &numbers, Array &array) {
    bool real = true;
    for (const Number number : numbers) {
      array.real.push_back(static_cast<double>(number.real()));
      array.imaginary.push_back(static_cast<double>(number.imag()));
      real &= number.imag() == 0;
    }
    if (real)
      array.imaginary.clear();
  }
};

/// Integers modulo a power of two, with 0 for 2^64. They wrap, and only results are reduced.
struct Words {
  using Number = uint64_t;

  static Number mulAdd(Number sum, Number a, Number b) { return sum + a * b; }
  static std::vector<Number> read(const Array &array) {
    return {array.integers.begin(), array.integers.end()};
  }
  void write(const std::vector<Number> &numbers, Array &array) const {
    for (const Number number : numbers)
      array.integers.push_back(static_cast<int64_t>(number & (modulus - 1)));
  }

  uint64_t modulus;
};

struct Residues {
  using Number = uint64_t;

  Number mulAdd(Number sum, Number a, Number b) const {
    return static_cast<Number>((static_cast<__uint128_t>(a) * b + sum) % modulus);
  }
  std::vector<Number> read(const Array &array) const {
    std::vector<Number> numbers;
    numbers.reserve(array.integers.size());
    for (const int64_t integer : array.integers)
      numbers.push_back(residue(integer, modulus));
    return numbers;
  }
  static void write(const std::vector<Number> &numbers, Array &array) {
    array.integers.assign(numbers.begin(), numbers.end());
  }

  uint64_t modulus;
};

} // namespace ringsmith::clear
