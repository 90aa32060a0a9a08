#include "runtime/bigint/Crt.h"

#include "runtime/kernels/Threads.h"
#include "runtime/math/Error.h"
#include "runtime/math/Primes.h"

#include <gmpxx.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace ringsmith::bigint {

std::vector<uint32_t> crtPrimes(size_t width, size_t terms, uint32_t length) {
  // Two more bits keep |x| under Q/4, and a third covers the rounding of the logarithms.
  const size_t bits = 64 * width + std::bit_width(terms) + 3;
  std::vector<uint32_t> primes = transformPrimes(length, bits / leastAverageBits + 1);
  double covered = 0;
  for (size_t count = 1; count <= primes.size(); ++count) {
    covered += std::log2(primes[count - 1]);
    if (covered >= static_cast<double>(bits)) {
      primes.resize(count);
      return primes;
    }
  }
  throw Error(Error::Kind::Input, "the numbers are too wide: there are not enough primes");
}

size_t Crt::bytes(size_t primeCount, size_t inputWidth, size_t modulusWidth) {
  return sizeof(uint64_t) * (primeCount + 3) * (inputWidth + modulusWidth + 6);
}

Crt::Crt(const std::vector<uint32_t> &primes, size_t inputWidth, Number modulus)
    : count(primes.size()), inputWidth(inputWidth), modulusWidth(modulus.size()) {
  mpz_class m, product = 1;
  mpz_import(m.get_mpz_t(), modulus.size(), -1, sizeof(uint64_t), 0, 0, modulus.data());
  for (const uint32_t prime : primes)
    product *= prime;

  tables.reserve(bytes(count, inputWidth, modulusWidth) / sizeof(uint64_t));
  tables.assign(primes.begin(), primes.end());
  std::vector<mpz_class> terms;
  for (const uint32_t prime : primes) {
    const mpz_class cofactor = product / prime;
    tables.push_back(inverseMod(mpz_fdiv_ui(cofactor.get_mpz_t(), prime), prime));
    terms.emplace_back(cofactor % m);
  }
  terms.emplace_back((m - product % m) % m);
  for (const uint32_t prime : primes)
    tables.push_back(UINT64_MAX / prime);

  tables.insert(tables.end(), count, 1);
  for (size_t w = 0; w < inputWidth; ++w)
    for (const uint32_t prime : primes)
      tables.push_back((static_cast<__uint128_t>(tables[tables.size() - count]) << 64) % prime);

  for (const mpz_class &term : terms)
    tables.push_back(mpz_class((term << 64) / m).get_ui());
  terms.emplace_back((mpz_class(1) << 64 * (modulusWidth + 1)) - m);
  terms.push_back(m);
  for (size_t w = 0; w <= modulusWidth; ++w)
    for (const mpz_class &term : terms)
      tables.push_back(mpz_getlimbn(term.get_mpz_t(), static_cast<mp_size_t>(w)));
}

CrtView Crt::view(const uint64_t *base) const {
  const uint64_t *fractions = base + (inputWidth + 4) * count;
  return {count,     modulusWidth,         base, base + count, base + 2 * count, base + 3 * count,
          fractions, fractions + count + 1};
}

namespace {

/// Works on runs of numbers, since a stride of a power of two would thrash the cache.
class CpuConverter : public Converter {
public:
  CpuConverter(Crt tables, size_t stride)
      : crt(std::move(tables)), view(crt.view(crt.tables.data())), stride(stride) {}

  void decompose(Integers numbers, bool negate, uint32_t *rows) override {
    forEachRun(numbers.count, [&](size_t first, size_t length) {
      for (size_t i = 0; i < view.count; ++i)
        for (size_t index = first; index < first + length; ++index)
          rows[i * stride + index] = view.residue(numbers, index, i, negate);
    });
  }

  void compose(uint32_t *rows, size_t count, Results results) override {
    forEachRun(count, [&](size_t first, size_t length) {
      std::vector<uint32_t> residues(length * view.count);
      for (size_t i = 0; i < view.count; ++i)
        for (size_t index = 0; index < length; ++index)
          residues[index * view.count + i] = rows[i * stride + first + index];
      for (size_t index = 0; index < length; ++index)
        view.compose(&residues[index * view.count], 1, results.at(first + index), results.width);
    });
  }

private:
  static void forEachRun(size_t count, const std::function<void(size_t, size_t)> &body) {
    constexpr size_t run = 64;
    parallelFor(ceilDiv(count, run),
                [&](size_t number) { body(number * run, std::min(run, count - number * run)); });
  }

  Crt crt;
  CrtView view;
  size_t stride;
};

} // namespace

std::unique_ptr<Converter> makeCpuConverter(Crt crt, size_t stride) {
  return std::make_unique<CpuConverter>(std::move(crt), stride);
}

} // namespace ringsmith::bigint
