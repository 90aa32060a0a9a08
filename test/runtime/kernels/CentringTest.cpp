#include "test/runtime/kernels/Oracle.h"

namespace ringsmith::oracle {
namespace {

constexpr uint32_t n = 1024;
using Integers = std::vector<mpz_class>;

mpz_class productOf(std::span<const uint32_t> primes) {
  mpz_class product = 1;
  for (const uint32_t prime : primes)
    product *= prime;
  return product;
}

/// `values` fill whole polynomials, which start at row 1.
Centred centre(Target target, const Ring &ring, const Integers &values, long double unit,
               uint64_t modulus = 0, uint64_t factor = 1) {
  const uint32_t count = values.size() / ring.degree, limbs = ring.primes.size();
  Words words(size_t{count} * limbs * ring.length());
  for (size_t k = 0; k < values.size(); ++k)
    for (size_t i = 0; i < limbs; ++i)
      words[(k / ring.degree * limbs + i) * ring.length() + k % ring.degree] =
          modulo(values[k], ring.primes[i]);
  const auto backend = makeBackend(target, ring, 1 + count * limbs);
  backend->upload(1, words);
  return backend->centre({1, count, ring.primes, unit, modulus, factor});
}

class Centrings : public OnEachTarget {};

// Of the three polynomials, the first is 0, the second small, and the third reaches both ends.
TEST_P(Centrings, AgreeWithGmp) {
  for (const Ring &ring : {Ring{n, 0, Transform::Ntt, primesFor(n, 5)},
                           Ring{n / 2, 1285, Transform::Ntt, primesFor(n, 1)}}) {
    const size_t degree = ring.degree;
    const mpz_class q = productOf(ring.primes);
    gmp_randclass random(gmp_randinit_default);
    Integers values(2 * degree);
    values[degree] = 3, values[degree + 77] = -12;
    values.insert(values.end(), {q / 2, -(q / 2), 1, -1});
    while (values.size() < 3 * degree)
      values.emplace_back(random.get_z_range(q) - q / 2);

    const Centred approximate = centre(GetParam(), ring, values, 4);
    EXPECT_TRUE(approximate.reals == centre(Target::Cpu, ring, values, 4).reals);
    for (size_t k = 0; k < values.size(); ++k)
      ASSERT_DOUBLE_EQ(approximate.reals[k], values[k].get_d() / 4);

    for (const uint64_t t : {2UL, 256UL, 65537UL, 1UL << 40, UINT64_MAX}) {
      const Centred exact = centre(GetParam(), ring, values, 4, t, t - 1);
      for (size_t k = 0; k < values.size(); ++k)
        ASSERT_EQ(exact.residues[k], mpz_fdiv_ui(mpz_class(-values[k]).get_mpz_t(), t)) << t;
      EXPECT_TRUE(exact.peaks == (SecretVector<double>{0, 3, approximate.reals[2 * degree]}));
    }
  }
}

TEST_P(Centrings, OverflowOnlyWhereTheValueDoes) {
  const Ring ring{n, 0, Transform::Ntt, transformPrimes(n, 40)};
  const mpz_class large = productOf(std::span(ring.primes).first(39));
  Integers values(3 * size_t{n}, -6);
  values[n + 500] = large;
  values[2 * n + 1] = large - large / ring.primes[38];
  const Centred approximate = centre(GetParam(), ring, values, 4);
  EXPECT_EQ(approximate.reals[0], -1.5);
  EXPECT_FALSE(std::isfinite(approximate.reals[n + 500]));
  EXPECT_FALSE(std::isfinite(approximate.reals[2 * n + 1]));
  const Centred exact = centre(GetParam(), ring, values, 4, 2);
  EXPECT_EQ(exact.peaks[0], 1.5);
  EXPECT_FALSE(std::isfinite(exact.peaks[1]));
  EXPECT_FALSE(std::isfinite(exact.peaks[2]));
}

INSTANTIATE_TEST_SUITE_P(Kernels, Centrings, testing::Values(Target::Cpu, Target::Cuda),
                         OnEachTarget::nameOf);

} // namespace
} // namespace ringsmith::oracle
