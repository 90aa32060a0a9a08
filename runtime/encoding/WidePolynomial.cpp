#include "runtime/encoding/WidePolynomial.h"

#include "runtime/encoding/Multiplier.h"
#include "runtime/math/Primes.h"

#include <algorithm>
#include <cmath>

namespace ringsmith {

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
  for (const Limb &limb : limbs) {
    const Multiplier weight(powMod(limb.base % prime, limb.exponent, prime), prime);
    for (size_t i = 0; i < limb.values.size(); ++i) {
      uint32_t &word = row[i * limb.stride];
      word = addResidues(word, weight(limb.values[i]), prime);
    }
  }
}

// Garner's mixed radix, with centred digits: x = d_0 + q_0 (d_1 + q_1 (d_2 + ...)). The digits past
// a small x are zero, so no large terms cancel in floating point.
CentredCoefficients::CentredCoefficients(std::span<uint32_t> rows, std::span<const uint32_t> primes,
                                         uint32_t degree, uint64_t modulus)
    : reals(degree), residues(modulus != 0 ? degree : 0) {
  const size_t length = rows.size() / primes.size();
  const auto digit = [&](size_t prime, size_t k) {
    return centreResidue(rows[prime * length + k], primes[prime]);
  };
  for (size_t i = 0; i < primes.size(); ++i)
    for (size_t j = i + 1; j < primes.size(); ++j) {
      const Multiplier divide(inverseMod(primes[i] % primes[j], primes[j]), primes[j]);
      for (size_t k = 0; k < degree; ++k)
        rows[j * length + k] = divide(int64_t{rows[j * length + k]} - digit(i, k));
    }

  for (size_t i = primes.size(); i-- > 0;)
    for (size_t k = 0; k < degree; ++k)
      reals[k] = reals[k] * primes[i] + static_cast<long double>(digit(i, k));

  uint64_t radix = 1;
  for (size_t i = 0; i < primes.size() && modulus != 0; ++i) {
    const Multiplier weight(radix, modulus);
    for (size_t k = 0; k < degree; ++k)
      residues[k] = addResidues(residues[k], weight(digit(i, k)), modulus);
    radix = mulMod(radix, primes[i], modulus);
  }
}

} // namespace ringsmith
