#include "runtime/encoding/WidePolynomial.h"

#include "runtime/math/Modular.h"
#include "runtime/math/Primes.h"
#include "runtime/math/Vectorized.h"

#include <algorithm>
#include <cmath>

namespace ringsmith {
namespace {

// A value is low + 2^32 high - 2^63, once its sign is flipped. Words of 32 bits fill vectors.
RINGSMITH_INLINE void addLimb(const WidePolynomial::Limb &limb, uint32_t prime, uint32_t *row) {
  const Modulus modulus = Modulus::of(prime);
  const Prime p = modulus.p;
  const auto weight = static_cast<uint32_t>(powMod(limb.base % prime, limb.exponent, prime));
  const Factor<> low = modulus.factor(weight), high = modulus.factor(modulus.montgomery(weight));
  const uint32_t offset = subtract(0U, trim(multiply(1U << 31, high, p), p), p);
  const std::span<const int64_t> values = limb.values;
  const size_t stride = limb.stride;
  for (size_t i = 0; i < values.size(); ++i) {
    const uint32_t sum = multiply(static_cast<uint32_t>(values[i]), low, p) +
                         multiply(static_cast<uint32_t>(values[i] >> 32) ^ 1U << 31, high, p);
    row[i * stride] = normalize(trim(sum, p.twice) + offset + row[i * stride], p);
  }
}

} // namespace

WidePolynomial WidePolynomial::rounded(SecretVector<double> reals, uint32_t stride, unsigned bits) {
  constexpr unsigned limbBits = 62;
  WidePolynomial result;
  for (unsigned exponent = bits / limbBits + 1; exponent-- > 0;) {
    const double weight = std::ldexp(1, static_cast<int>(exponent * limbBits));
    const double reciprocal = 1 / weight;
    SecretVector<int64_t> values(reals.size());
    for (size_t i = 0; i < reals.size(); ++i) {
      values[i] = std::llrint(reals[i] * reciprocal);
      // Exact, since it only removes leading bits.
      reals[i] -= static_cast<double>(values[i]) * weight;
    }
    result.limbs.push_back({std::move(values), stride, uint64_t{1} << limbBits, exponent});
  }
  return result;
}

void WidePolynomial::reduce(uint32_t prime, std::span<uint32_t> row) const {
  std::ranges::fill(row, 0);
  for (const Limb &limb : limbs)
    vectorized<addLimb>(limb, prime, row.data());
}

} // namespace ringsmith
