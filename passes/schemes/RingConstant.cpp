#include "passes/schemes/RingConstant.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace ringsmith {

/// The coefficients of Phi_m below its leading one, as the product of (1 - X^d)^mu(m/d) over d | m.
static std::vector<float> cyclotomicPolynomial(uint32_t m, uint32_t degree) {
  std::vector<std::pair<uint32_t, bool>> factors{{m, true}};
  for (const uint32_t prime : {3, 5, 17, 257})
    for (size_t i = 0, count = m % prime == 0 ? factors.size() : 0; i < count; ++i)
      factors.emplace_back(factors[i].first / prime, !factors[i].second);

  std::vector<int64_t> series(degree);
  series[0] = 1;
  for (const auto &[d, multiplies] : factors)
    for (uint32_t k = d; k < degree; ++k)
      if (multiplies)
        series[degree - 1 - k + d] -= series[degree - 1 - k];
      else
        series[k] += series[k - d];
  return {series.begin(), series.end()};
}

// Interpolating modulo X^m - 1 gives m coefficients of variance 1/m, or fewer that span the same.
// Reducing adds X^k mod Phi_m for each, so coefficient j has the variance of the sum over k of
// (X^k mod Phi_m)_j^2 / m.
static double measureDeviation(uint32_t m, uint32_t degree) {
  const std::vector<float> phi = cyclotomicPolynomial(m, degree);
  // The remainder slides down this buffer as it is multiplied by X.
  std::vector<float> buffer(m + 1);
  std::vector<float> squares(degree, 1);
  buffer.back() = 1;
  for (uint32_t k = degree; k < m; ++k) {
    float *remainder = &buffer[m - k];
    const float overflow = remainder[degree];
    for (uint32_t j = 0; j < degree; ++j) {
      remainder[j] -= overflow * phi[j];
      squares[j] += remainder[j] * remainder[j];
    }
  }
  // One part in a hundred covers the rounding of the floats.
  return 1.01 * std::sqrt(std::ranges::max(squares) / static_cast<float>(m));
}

double coefficientDeviation(const Ring &ring) {
  if (ring.cyclotomic == 0)
    return 1 / std::sqrt(ring.degree);
  static thread_local std::map<uint32_t, double> known;
  double &deviation = known[ring.cyclotomic];
  if (deviation == 0)
    deviation = measureDeviation(ring.cyclotomic, ring.degree);
  return deviation;
}

} // namespace ringsmith
