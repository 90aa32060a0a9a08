#include "runtime/encoding/BitSlots.h"

#include "runtime/encoding/Roots.h"
#include "runtime/kernels/Cyclotomic.h"

#include <algorithm>
#include <numeric>

namespace ringsmith {
namespace {

/// x^16 + x^12 + x^3 + x + 1. Its root x generates GF(2^16)*, and zeta is x^(65535/m).
constexpr uint32_t fieldPolynomial = 0x1100B;

size_t wordsFor(size_t bits) { return (bits + 63) / 64; }

} // namespace

BitSlots::Matrix::Matrix(size_t rows, size_t columns, auto entry)
    : columns(columns), words(rows * wordsFor(columns)) {
  for (size_t row = 0; row < rows; ++row)
    for (size_t column = 0; column < columns; ++column)
      words[row * wordsFor(columns) + column / 64] |= (entry(row, column) & uint64_t{1})
                                                      << (column % 64);
}

BitSlots::Values BitSlots::Matrix::times(const Values &bits) const {
  Values packed(wordsFor(columns));
  for (size_t column = 0; column < columns; ++column)
    packed[column / 64] |= bits[column & (bits.size() - 1)] << (column % 64);
  Values product(words.size() / packed.size());
  for (size_t row = 0; row < product.size(); ++row) {
    uint64_t sum = 0;
    for (size_t word = 0; word < packed.size(); ++word)
      sum ^= words[row * packed.size() + word] & packed[word];
    product[row] = __builtin_parityll(sum);
  }
  return product;
}

// Modulo X^m - 1, slot j alone is the polynomial sum_k Tr(zeta^(-jk)) X^k, where Tr sums the
// conjugates of an element of GF(2)(zeta). The coefficient is the same for k and 2k.
BitSlots::BitSlots(uint32_t m) : m(m), cosets(m, m) {
  for (uint32_t exponent = 0, element = 1; exponent < 65535; ++exponent) {
    if (exponent % (65535 / m) == 0)
      powers.push_back(element);
    element = (element << 1) ^ (element >> 15) * fieldPolynomial;
  }

  const uint32_t conjugates = cyclotomicDegree(m) / cyclotomicSlots(m);
  std::vector<uint32_t> leaders;
  std::vector<uint16_t> traces(m);
  for (uint32_t k = 0; k < m; ++k) {
    const bool leads = cosets[k] == m;
    for (uint32_t i = 0, conjugate = k; i < conjugates; ++i, conjugate = 2 * conjugate % m) {
      traces[k] ^= powers[conjugate];
      if (leads)
        cosets[conjugate] = leaders.size();
    }
    if (leads)
      leaders.push_back(k);
    if (leads && std::gcd(k, m) == 1)
      exponents.push_back(k);
  }
  interpolation = Matrix(leaders.size(), exponents.size(), [&](size_t coset, size_t slot) {
    return traces[(m - exponents[slot]) * leaders[coset] % m];
  });
}

void BitSlots::multiplyByPhi(std::span<uint8_t> series, bool inverse) const {
  const CyclotomicFactors factors(m, series.size());
  for (uint32_t f = 0; f < factors.count; ++f) {
    const size_t stride = factors.strides[f];
    if (factors.inverted[f] != inverse)
      for (size_t i = stride; i < series.size(); ++i)
        series[i] ^= series[i - stride];
    else
      for (size_t i = series.size(); i-- > stride;)
        series[i] ^= series[i - stride];
  }
}

// Phi_m is its own reverse, so the reverse of a's quotient is reverse(a) / Phi_m as a power series.
BitSlots::Values BitSlots::interpolate(const Values &slots) const {
  const Values byCoset = interpolation.times(slots);
  const uint32_t degree = cyclotomicDegree(m);
  SecretVector<uint8_t> series(m - degree);
  for (size_t i = 0; i < series.size(); ++i)
    series[i] = byCoset[cosets[m - 1 - i]];
  multiplyByPhi(series, true);
  std::ranges::reverse(series);
  series.resize(degree);
  multiplyByPhi(series, false);

  Values coefficients(degree);
  for (size_t k = 0; k < degree; ++k)
    coefficients[k] = byCoset[cosets[k]] ^ series[k];
  return coefficients;
}

// A slot is 0 or 1, so the lowest bit of sum_k a_k zeta^(jk) gives it.
BitSlots::Values BitSlots::evaluate(const Values &coefficients) const {
  std::call_once(evaluationMade, [&] {
    evaluation = Matrix(exponents.size(), coefficients.size(), [&](size_t slot, size_t k) {
      return powers[exponents[slot] * static_cast<uint32_t>(k) % m];
    });
  });
  return evaluation.times(coefficients);
}

} // namespace ringsmith
