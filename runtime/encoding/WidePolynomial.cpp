#include "runtime/encoding/WidePolynomial.h"

#include "runtime/encoding/Multiplier.h"
#include "runtime/kernels/Threads.h"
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
  std::vector<Multiplier> divisions, weights;
  for (size_t i = 0; i < primes.size(); ++i)
    for (size_t j = i + 1; j < primes.size(); ++j)
      divisions.emplace_back(inverseMod(primes[i] % primes[j], primes[j]), primes[j]);
  for (uint64_t radix = 1; modulus != 0 && weights.size() < primes.size();) {
    weights.emplace_back(radix, modulus);
    radix = mulMod(radix, primes[weights.size() - 1], modulus);
  }

  // So many coefficients stay in the first caches, and are worth waking a thread for.
  constexpr size_t piece = 2048;
  parallelFor((degree + piece - 1) / piece, [&](size_t index) {
    const size_t first = index * piece, end = std::min<size_t>(first + piece, degree);
    for (size_t i = 0, pair = 0; i < primes.size(); ++i)
      for (size_t j = i + 1; j < primes.size(); ++j) {
        const Multiplier divide = divisions[pair++];
        for (size_t k = first; k < end; ++k)
          rows[j * length + k] = divide(int64_t{rows[j * length + k]} - digit(i, k));
      }
    for (size_t k = first; k < end; ++k) {
      long double real = 0;
      for (size_t i = primes.size(); i-- > 0;)
        real = real * primes[i] + static_cast<long double>(digit(i, k));
      reals[k] = real;
      for (size_t i = 0; i < weights.size(); ++i)
        residues[k] = addResidues(residues[k], weights[i](digit(i, k)), modulus);
    }
  });
}

} // namespace ringsmith
