#include "runtime/encoding/Roots.h"

#include "runtime/kernels/Cyclotomic.h"
#include "runtime/math/Primes.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

namespace ringsmith {
namespace {

/// Some prime factor of an odd `value` above 1, by Pollard's rho.
uint64_t primeFactor(uint64_t value) {
  for (uint64_t increment = 1; !isPrime(value); ++increment) {
    const auto step = [&](uint64_t x) {
      return static_cast<uint64_t>((static_cast<__uint128_t>(x) * x + increment) % value);
    };
    uint64_t slow = increment;
    uint64_t fast = increment;
    uint64_t divisor = 1;
    while (divisor == 1) {
      slow = step(slow);
      fast = step(step(fast));
      divisor = std::gcd(std::max(slow, fast) - std::min(slow, fast), value);
    }
    value = divisor;
  }
  return value;
}

struct PrimePower {
  uint64_t prime;
  uint64_t power;
};

std::vector<PrimePower> factorize(uint64_t value) {
  std::vector<PrimePower> factors;
  while (value > 1) {
    PrimePower factor{value % 2 == 0 ? 2 : primeFactor(value), 1};
    for (; value % factor.prime == 0; value /= factor.prime)
      factor.power *= factor.prime;
    factors.push_back(factor);
  }
  return factors;
}

} // namespace

unsigned maxSlotBits(uint64_t modulus) {
  uint64_t orders = 0;
  for (const PrimePower &factor : factorize(modulus))
    orders |= factor.prime - 1;
  return std::max(std::countr_zero(orders), 1) - 1;
}

// Modulo each prime power, the least quadratic non-residue is raised to phi / 2n.
uint64_t slotRoot(uint64_t modulus, unsigned slotBits) {
  __int128_t root = 0;
  for (const auto &[prime, power] : factorize(modulus)) {
    uint64_t base = 2;
    while (powMod(base, prime / 2, prime) == 1)
      ++base;
    const uint64_t local = powMod(base, (power - power / prime) >> (slotBits + 1), power);
    const uint64_t others = modulus / power;
    root += mulMod(mulMod(local, inverseMod(others % power, power), power), others, modulus);
  }
  return residue(root, modulus);
}

uint32_t cyclotomicDegree(uint32_t m) {
  if (m == 0 || 65535 % m != 0)
    return 0;
  uint32_t degree = 1;
  for (const uint32_t prime : fermatPrimes)
    degree *= m % prime == 0 ? prime - 1 : 1;
  return degree;
}

uint32_t cyclotomicSlots(uint32_t m) {
  uint32_t order = 1;
  while (((1U << order) - 1) % m != 0)
    order *= 2;
  return cyclotomicDegree(m) / order;
}

} // namespace ringsmith
