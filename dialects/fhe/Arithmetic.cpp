#include "dialects/fhe/Arithmetic.h"

#include "runtime/math/Primes.h"

namespace ringsmith::fhe {

static Scalar centredResidue(__int128_t x, uint64_t modulus) {
  return static_cast<long double>(centred(residue(x, modulus), modulus));
}

Scalar Arithmetic::reduce(Scalar x) const {
  if (modulus != 0)
    return centredResidue(static_cast<__int128_t>(x.real()), modulus);
  if (isInt64(x))
    return x;
  return exact ? Scalar(NAN) : Scalar(std::complex<double>(x));
}

/// An upper bound on the magnitude, without a square root.
static long double sizeOf(Scalar x) { return std::abs(x.real()) + std::abs(x.imag()); }

/// `x` was computed in long doubles, and is within `error` of the truth.
static Rounded roundOff(const Arithmetic &arithmetic, Scalar x, long double error) {
  const Scalar value = arithmetic.reduce(x);
  return {value, arithmetic.exact ? 0 : static_cast<double>(error + sizeOf(x - value))};
}

Rounded Arithmetic::add(Rounded a, Rounded b) const {
  const Scalar sum = a.value + b.value;
  const bool isExact = sum - a.value == b.value && sum - b.value == a.value;
  return roundOff(*this, sum, a.error + b.error + (isExact ? 0 : extendedPrecision * sizeOf(sum)));
}

Rounded Arithmetic::mul(Rounded a, Rounded b) const {
  const Scalar x = a.value;
  const Scalar y = b.value;
  if (modulus != 0)
    return {centredResidue(static_cast<__int128_t>(x.real()) * static_cast<__int128_t>(y.real()),
                           modulus)};
  const Scalar product{x.real() * y.real() - x.imag() * y.imag(),
                       x.real() * y.imag() + x.imag() * y.real()};
  const bool isExact =
      (isWhole(x) && isWhole(y) && isInt64(product)) || isPowerOfTwo(x) || isPowerOfTwo(y);
  // Each part of a complex product rounds twice.
  const long double own = isExact ? 0 : 2 * extendedPrecision * sizeOf(x) * sizeOf(y);
  return roundOff(*this, product, own + a.error * (sizeOf(y) + b.error) + b.error * sizeOf(x));
}

} // namespace ringsmith::fhe
