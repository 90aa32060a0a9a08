#include "passes/schemes/PrimePool.h"

#include "runtime/math/Primes.h"

#include <algorithm>
#include <cmath>

namespace ringsmith {

/// Toy rings have primes of a few bits, which would cost a whole row each.
static constexpr double minPrimeBits = 13;

double bitsOf(std::span<const uint32_t> primes) {
  double bits = 0;
  for (const uint32_t prime : primes)
    bits += std::log2(prime);
  return bits;
}

PrimePool::PrimePool(const Parameters &parameters)
    : step(2 * parameters.ring.length()), plainModulus(parameters.plain.modulus),
      taken(parameters.ring.primes.begin(), parameters.ring.primes.end()) {}

uint32_t PrimePool::search(double bits, bool upwards) const {
  const double start = (std::exp2(std::clamp<double>(bits, minPrimeBits, maxPrimeBits)) - 1) / step;
  for (auto multiple = static_cast<int64_t>(upwards ? std::ceil(start) : std::floor(start));;
       multiple += upwards ? 1 : -1) {
    const int64_t candidate = multiple * step + 1;
    if (static_cast<double>(candidate) < std::exp2(minPrimeBits) || candidate >> maxPrimeBits != 0)
      return 0;
    if (!taken.contains(candidate) && isPrime(candidate) &&
        (plainModulus == 0 || plainModulus % candidate != 0))
      return candidate;
  }
}

double PrimePool::leastBits() const { return std::log2(search(0, true)); }

std::vector<uint32_t> PrimePool::atLeast(double bits) {
  std::vector<uint32_t> primes;
  while (bits > 0 || primes.empty()) {
    const double count = std::max(1.0, std::ceil(bits / (maxPrimeBits - 0.1)));
    const uint32_t above = search(bits / count, true);
    primes.push_back(above != 0 ? above : search(maxPrimeBits, false));
    taken.insert(primes.back());
    bits -= std::log2(primes.back());
  }
  return primes;
}

std::vector<uint32_t> PrimePool::atMost(double bits) {
  std::vector<uint32_t> primes;
  // The largest primes fall a little short of 30 bits, which is not worth another prime.
  for (int count = static_cast<int>(std::ceil(bits / (maxPrimeBits + 0.1))); count >= 1; --count)
    if (const uint32_t prime = search(bits / count, false)) {
      primes.push_back(prime);
      taken.insert(prime);
      bits -= std::log2(prime);
    }
  return primes;
}

std::vector<uint32_t> PrimePool::largest(size_t count) {
  return atMost(static_cast<double>(count * maxPrimeBits));
}

} // namespace ringsmith
