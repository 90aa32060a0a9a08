#include "runtime/cpu/Centre.h"

#include "runtime/kernels/Threads.h"
#include "runtime/math/Peak.h"
#include "runtime/math/Vectorized.h"

namespace ringsmith::cpu {
namespace {

/// Turns a row into digits, and adds them to `reals`. The rows of earlier digits stand before it.
RINGSMITH_INLINE void addDigits(Place place, std::span<const Factor<>> divisions, uint32_t *digits,
                                size_t length, std::span<double> reals) {
  for (size_t k = 0; k < reals.size(); ++k)
    digits[k] = place.raised(digits[k]);
  const uint32_t *earlier = digits - divisions.size() * length;
  for (const Factor<> division : divisions) {
    for (size_t k = 0; k < reals.size(); ++k)
      digits[k] = place.peeled(digits[k], earlier[k], division);
    earlier += length;
  }
  for (size_t k = 0; k < reals.size(); ++k)
    reals[k] += place.centred(digits[k]) * 2.0 * place.halfWeight;
}

void addResidues(Place place, const uint32_t *digits, uint64_t modulus,
                 std::span<uint64_t> residues) {
  for (size_t k = 0; k < residues.size(); ++k)
    residues[k] = ringsmith::addResidues(residues[k],
                                         place.residue(int64_t{place.centred(digits[k])}), modulus);
}

} // namespace

Centred centre(const Context &context, const Centring &centring, uint32_t degree) {
  Schedule tables;
  const auto places = tables.list<Place>(storePlaces(centring, tables), centring.primes.size());
  const bool isExact = centring.modulus != 0;
  Centred result(centring, degree);
  parallelFor(centring.count, [&](size_t index) {
    SecretVector<double> own(isExact ? degree : 0);
    const std::span reals = isExact ? own : std::span(result.reals).subspan(index * degree, degree);
    for (size_t i = 0; i < places.size(); ++i) {
      uint32_t *digits = context.row(centring.first + index * places.size() + i);
      vectorized<addDigits>(places[i], tables.list<Factor<>>(places[i].divisions, i), digits,
                            context.length(), reals);
      if (isExact)
        addResidues(places[i], digits, centring.modulus,
                    std::span(result.residues).subspan(index * degree, degree));
    }
    if (isExact) {
      Peak peak;
      for (const double real : reals)
        peak.add(real);
      result.peaks[index] = peak.value();
    }
  });
  return result;
}

} // namespace ringsmith::cpu
