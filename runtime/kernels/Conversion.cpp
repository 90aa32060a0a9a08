#include "runtime/kernels/Conversion.h"

#include "runtime/math/Primes.h"

#include <gmpxx.h>

namespace ringsmith {

Conversion::Conversion(std::span<const uint32_t> from, std::span<const uint32_t> to) {
  mpz_class product = 1;
  for (const uint32_t q : from)
    product *= q;

  std::vector<mpz_class> columns;
  for (const uint32_t q : from) {
    columns.emplace_back(product / q);
    factors.push_back(inverseMod(mpz_fdiv_ui(columns.back().get_mpz_t(), q), q));
  }
  columns.emplace_back(-product);

  for (const uint32_t p : to)
    for (const mpz_class &column : columns)
      matrix.push_back(mpz_fdiv_ui(column.get_mpz_t(), p));
}

} // namespace ringsmith
