// Garner's mixed radix, with centred digits: x = d_0 + q_0 (d_1 + q_1 (d_2 + ...)). The digits past
// a small x are zero, so no large terms cancel in floating point.
//
// They are found as the ordinary digits of x + (Q - 1) / 2, each of which is (q_i - 1) / 2 larger.
// With the primes 5 and 7, x = -8 gives 9 = 4 + 5 * 1, and so the digits 4 - 2 and 1 - 3.

#include "runtime/encoding/CentredCoefficients.h"

#include "runtime/encoding/Multiplier.h"
#include "runtime/kernels/Threads.h"
#include "runtime/math/Modular.h"
#include "runtime/math/Primes.h"

#include <algorithm>
#include <cfloat>

namespace ringsmith {
namespace {

/// So many coefficients stay in the first caches, and are worth waking a thread for.
constexpr size_t pieceWords = 4096;

/// What a digit needs of its prime q_i, and of the product of those before it, its *radix*.
struct Place {
  Prime prime;
  /// The inverse of each earlier prime.
  std::vector<Factor<>> divisions;
  /// The radix over twice the unit, and modulo the modulus.
  double weight;
  Multiplier residue;
};

std::vector<Place> placesOf(std::span<const uint32_t> primes, uint64_t modulus, long double unit) {
  std::vector<Place> places;
  long double weight = 1 / (2 * unit);
  uint64_t residue = 1;
  for (const uint32_t prime : primes) {
    const Modulus own = Modulus::of(prime);
    std::vector<Factor<>> divisions;
    divisions.reserve(places.size());
    for (const Place &earlier : places)
      divisions.push_back(own.factor<uint32_t>(inverseMod(earlier.prime % prime, prime)));
    places.push_back(
        {prime, std::move(divisions), static_cast<double>(weight), {residue, modulus}});
    weight *= prime;
    residue = mulMod(residue, prime, modulus);
  }
  return places;
}

} // namespace

CentredCoefficients::CentredCoefficients(std::span<uint32_t> rows, std::span<const uint32_t> primes,
                                         uint32_t degree, uint64_t modulus, long double unit)
    : reals(degree), residues(modulus != 0 ? degree : 0) {
  const size_t length = rows.size() / primes.size();
  const std::vector<Place> places = placesOf(primes, std::max<uint64_t>(modulus, 1), unit);
  parallelFor((degree + pieceWords - 1) / pieceWords, [&](size_t piece) {
    const size_t first = piece * pieceWords, count = std::min(pieceWords, degree - first);
    for (size_t i = 0; i < places.size(); ++i) {
      const Prime p = places[i].prime;
      const uint32_t half = p / 2;
      uint32_t *digits = &rows[i * length + first];
      for (size_t k = 0; k < count; ++k)
        digits[k] += half;
      for (size_t j = 0; j < i; ++j) {
        // A multiple of p that exceeds any digit keeps the difference positive.
        const uint32_t lift = ((1U << maxPrimeBits) / p + 1) * p;
        const uint32_t *earlier = &rows[j * length + first];
        const Factor<> division = places[i].divisions[j];
        for (size_t k = 0; k < count; ++k)
          digits[k] = multiply(digits[k] + lift - earlier[k], division, p);
      }
      // A digit of 0 must not meet an infinite weight, and any other still overflows.
      const double weight = std::min(places[i].weight, DBL_MAX);
      for (size_t k = 0; k < count; ++k) {
        digits[k] = trim(digits[k], p);
        reals[first + k] += static_cast<int32_t>(digits[k] - half) * 2.0 * weight;
      }
      const Multiplier residue = places[i].residue;
      for (size_t k = 0; k < count && modulus != 0; ++k)
        residues[first + k] =
            addResidues(residues[first + k], residue(int64_t{digits[k]} - half), modulus);
    }
  });
}

} // namespace ringsmith
