#include "runtime/math/Primes.h"

#include <gmpxx.h>

namespace ringsmith {

uint64_t powMod(uint64_t base, uint64_t exponent, uint64_t modulus) {
  uint64_t result = 1 % modulus;
  for (; exponent != 0; exponent >>= 1, base = mulMod(base, base, modulus))
    if (exponent & 1)
      result = mulMod(result, base, modulus);
  return result;
}

uint64_t inverseMod(uint64_t value, uint64_t modulus) {
  mpz_class inverse;
  mpz_invert(inverse.get_mpz_t(), mpz_class(value).get_mpz_t(), mpz_class(modulus).get_mpz_t());
  return inverse.get_ui();
}

// GMP runs the Baillie-PSW test, which has no false positive under 2^64.
bool isPrime(uint64_t value) { return mpz_probab_prime_p(mpz_class(value).get_mpz_t(), 24) != 0; }

std::vector<uint32_t> transformPrimes(uint32_t length, size_t count) {
  std::vector<uint32_t> primes;
  const uint32_t step = 2 * length;
  for (uint32_t p = (1U << maxPrimeBits) - step + 1; p > 1 && primes.size() < count; p -= step)
    if (isPrime(p))
      primes.push_back(p);
  return primes;
}

} // namespace ringsmith
