#include "runtime/kernels/Centring.h"

#include "runtime/math/Primes.h"

#include <algorithm>
#include <cfloat>

namespace ringsmith {

Offset storePlaces(const Centring &centring, Schedule &tables) {
  const uint64_t modulus = std::max<uint64_t>(centring.modulus, 1);
  std::vector<Place> places;
  long double halfWeight = 1 / (2 * centring.unit);
  uint64_t residue = centring.factor;
  for (const uint32_t p : centring.primes) {
    std::vector<Factor<>> divisions;
    divisions.reserve(places.size());
    for (const Place &earlier : places)
      divisions.push_back(Modulus::of(p).factor<uint32_t>(inverseMod(earlier.p % p, p)));
    places.push_back({p,
                      ((1U << maxPrimeBits) / p + 1) * p,
                      tables.store(divisions),
                      std::min(static_cast<double>(halfWeight), DBL_MAX),
                      {residue, modulus}});
    halfWeight *= p;
    residue = mulMod(residue, p, modulus);
  }
  return tables.store(places);
}

} // namespace ringsmith
