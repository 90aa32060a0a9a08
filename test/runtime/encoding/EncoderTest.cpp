#include "runtime/encoding/Encoder.h"

#include "runtime/encoding/Packing.h"
#include "runtime/encoding/Roots.h"
#include "runtime/math/Primes.h"

#include <gmpxx.h>
#include <gtest/gtest.h>

#include <bit>
#include <numbers>
#include <numeric>
#include <random>

namespace ringsmith {
namespace {

using Integers = std::vector<mpz_class>;

Ring ringOf(uint32_t degree, uint32_t m = 0) { return {degree, m, Transform::Ntt, {}}; }

Integers coefficientsOf(const WidePolynomial &polynomial, uint32_t degree) {
  Integers result(degree);
  for (const WidePolynomial::Limb &limb : polynomial.limbs) {
    mpz_class weight;
    mpz_ui_pow_ui(weight.get_mpz_t(), limb.base, limb.exponent);
    for (size_t i = 0; i < limb.values.size(); ++i)
      result[i * limb.stride] += weight * limb.values[i];
  }
  return result;
}

Integers encode(const Encoder &encoder, uint32_t degree, const Array &array, size_t slots,
                Scale scale = {}) {
  std::vector<int64_t> positions(slots);
  std::iota(positions.begin(), positions.end(), 0);
  return coefficientsOf(encoder.encode(array, positions, scale, 2, Encoder::Secrecy::Public),
                        degree);
}

Array randomResidues(size_t count, uint64_t modulus, unsigned seed) {
  std::mt19937_64 random(seed);
  Array array;
  for (size_t i = 0; i < count; ++i)
    array.integers.push_back(static_cast<int64_t>(random() % modulus));
  return array;
}

ComplexSlots::Values decode(const Encoder &encoder, std::span<const long double> coefficients,
                            double scale) {
  std::vector<double> scaled;
  for (const long double coefficient : coefficients)
    scaled.push_back(static_cast<double>(coefficient / scale));
  return encoder.decodeApproximate(scaled);
}

TEST(Encoder, SlotsAreValuesAtPowersOfFive) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> uniform(-1, 1);
  for (const auto &[degree, period, scale] : {std::tuple(8U, 4U, 0x1p70),
                                              {64U, 1U, 0x1p200},
                                              {64U, 8U, 0x1p61},
                                              {1U << 17, 1U << 16, 0x1p100}}) {
    Array array;
    for (uint32_t i = 0; i < period; ++i) {
      array.real.push_back(uniform(random));
      array.imaginary.push_back(uniform(random));
    }
    const Encoder encoder(ringOf(degree), {0, std::countr_zero(degree) - 1U});
    std::vector<long double> reals;
    for (const mpz_class &coefficient : encode(encoder, degree, array, period, {scale})) {
      EXPECT_TRUE(coefficient == 0 || reals.size() % (degree / period / 2) == 0);
      reals.push_back(coefficient.get_d());
    }

    std::vector<std::complex<long double>> roots(2 * degree);
    for (uint32_t k = 0; k < 2 * degree; ++k)
      roots[k] = std::polar(1.0L, std::numbers::pi_v<long double> * k / degree);
    const auto decoded = decode(encoder, reals, scale);
    for (uint32_t slot = 0; slot < degree / 2; ++slot) {
      const std::complex expected(array.real[slot % period], array.imaginary[slot % period]);
      ASSERT_LT(std::abs(decoded[slot] - expected), 0x1p-48);
      if (slot >= 32 && slot % 4099 != 0)
        continue;
      const uint64_t exponent = powMod(5, slot, roots.size());
      std::complex<long double> value;
      for (uint32_t k = 0; k < degree; ++k)
        value += reals[k] / scale * roots[k * exponent % roots.size()];
      ASSERT_LT(std::abs(std::complex<double>(value) - expected), 0x1p-48);
    }
  }
}

/// The largest error in a slot, after encoding `values` at `scale` and decoding them.
double roundTripError(const std::vector<double> &values, double scale) {
  const uint32_t degree = 2 * values.size();
  const Encoder encoder(ringOf(degree), {0, std::countr_zero(degree) - 1U});
  std::vector<long double> reals;
  for (const mpz_class &coefficient :
       encode(encoder, degree, {{}, values, {}, {}}, values.size(), {scale}))
    reals.push_back(coefficient.get_d());
  const auto decoded = decode(encoder, reals, scale);
  double largest = 0;
  for (size_t slot = 0; slot < values.size(); ++slot)
    largest = std::max(largest, std::abs(decoded[slot] - values[slot]));
  return largest;
}

// The compiler's bounds: 2^-48 for floating point, and a Gaussian's tail for rounding.
TEST(Encoder, StructuredValuesErrNoMoreThanRandomOnes) {
  constexpr size_t slots = 1 << 14;
  using Pattern = double (*)(size_t);
  for (const Pattern pattern : std::initializer_list<Pattern>{
           [](size_t i) { return i == 0 ? 1.0 : 0.0; }, [](size_t i) { return i == 7 ? 0.3 : 1.0; },
           [](size_t i) { return i < slots / 2 ? 1.0 : -1.0; },
           [](size_t i) { return i % 3 == 0 ? 1.0 : -1.0; },
           [](size_t i) { return std::popcount(i) % 2 == 0 ? 1.0 : -1.0; }}) {
    std::vector<double> values(slots);
    for (size_t i = 0; i < slots; ++i)
      values[i] = pattern(i);
    EXPECT_LT(roundTripError(values, 0x1p90), 0x1p-48);
    for (const double scale : {0.1, 1.0, 0.2 * slots, 0.49 * slots, 0.7 * slots, 0x1p30})
      EXPECT_LT(roundTripError(values, scale) * scale, 7.26 * std::sqrt(2.0 * slots / 4));
  }
}

TEST(Encoder, RootsOfUnityAreCorrectlyRounded) {
  const ComplexArithmetic arithmetic(10);
  for (uint32_t k = 0; k < 4096; ++k) {
    const auto exact = std::polar(1.0L, std::numbers::pi_v<long double> * k / 2048);
    const std::complex<double> root = arithmetic.rootPower(k).value;
    EXPECT_LE(std::abs(root.real() - exact.real()), 0x1.1p-54);
    EXPECT_LE(std::abs(root.imag() - exact.imag()), 0x1.1p-54);
  }
}

TEST(Encoder, ExactSlotsAreValuesAtRootsModuloT) {
  constexpr uint32_t degree = 64;
  for (const uint64_t t : {65537UL, 5UL, 97UL * 193, 17UL * 17 * 257, 0xFFFFFFFF00000001UL,
                           4293918721UL * 4294475777UL}) {
    const uint32_t bits = std::min(maxSlotBits(t), 6U);
    const uint32_t count = 1U << bits;
    const uint64_t root = slotRoot(t, bits);
    ASSERT_EQ(powMod(root, count, t), t - 1);
    const Encoder encoder(ringOf(degree), {t, bits});
    for (uint32_t period = 1; period <= count; period *= 2) {
      const Array array = randomResidues(period, t, period);
      const Integers coefficients = encode(encoder, degree, array, period, {1, 3});
      ModularSlots::Values residues;
      for (const mpz_class &coefficient : coefficients) {
        EXPECT_TRUE(abs(coefficient) <= t / 2);
        EXPECT_TRUE(coefficient == 0 || residues.size() % std::max(degree / period / 2, 1U) == 0);
        residues.push_back(mulMod(mpz_fdiv_ui(coefficient.get_mpz_t(), t), inverseMod(3, t), t));
      }
      const auto decoded = encoder.decodeExact(residues);
      for (uint32_t slot = 0; slot < count; ++slot) {
        const uint64_t power = powMod(root, powMod(5, slot % (count / 2), 2UL * count), t);
        const uint64_t point = slot < count / 2 ? power : inverseMod(power, t);
        mpz_class value = 0;
        for (uint32_t k = count; k-- > 0;)
          value = value * point + coefficients[k * degree / count];
        const uint64_t expected = array.integers[slot % period];
        EXPECT_EQ(mpz_fdiv_ui(value.get_mpz_t(), t), mulMod(expected, 3, t));
        EXPECT_EQ(decoded[slot], expected);
      }
    }
  }
}

TEST(Encoder, CountsSlots) {
  EXPECT_EQ(maxSlotBits(2), 0U);
  EXPECT_EQ(maxSlotBits(1UL << 32), 0U);
  EXPECT_EQ(maxSlotBits(7), 0U);
  EXPECT_EQ(maxSlotBits(65537), 15U);
  EXPECT_EQ(maxSlotBits(3 * 11), 0U);
  EXPECT_EQ(maxSlotBits(786433UL * 786433), 17U);
  EXPECT_EQ(cyclotomicSlots(255), 16U);
  EXPECT_EQ(cyclotomicSlots(65535), 2048U);
}

// Polynomials modulo 2 are the bits of long integers here. Phi_m comes from its definition, and
// the product is reduced by long division.
TEST(Encoder, BitsMultiplySlotBySlot) {
  const auto divide = [](mpz_class &rest, const mpz_class &divisor) {
    mpz_class quotient;
    const auto size = [](const mpz_class &x) { return mpz_sizeinbase(x.get_mpz_t(), 2); };
    while (rest != 0 && size(rest) >= size(divisor)) {
      const size_t shift = size(rest) - size(divisor);
      rest ^= divisor << shift;
      mpz_setbit(quotient.get_mpz_t(), shift);
    }
    return quotient;
  };
  std::map<uint32_t, mpz_class> phi;
  for (uint32_t m = 1; m <= 65535; ++m) {
    if (65535 % m != 0)
      continue;
    mpz_class rest = (mpz_class(1) << m) + 1;
    for (const auto &[d, factor] : phi)
      if (m % d == 0)
        rest = divide(rest, factor);
    phi[m] = rest;
    const uint32_t degree = cyclotomicDegree(m);
    if (degree < 8)
      continue;

    const uint32_t count = cyclotomicSlots(m);
    const Encoder encoder(ringOf(degree, m), {2, static_cast<uint32_t>(std::countr_zero(count))});
    const Array a = randomResidues(count, 2, m);
    const Array b = randomResidues(count / 2, 2, m + 1);
    const Integers left = encode(encoder, degree, a, count);
    const Integers right = encode(encoder, degree, b, count / 2);
    mpz_class packed;
    mpz_class product;
    for (uint32_t k = 0; k < degree; ++k)
      packed += left[k] << k;
    for (uint32_t k = 0; k < degree; ++k)
      if (right[k] != 0)
        product ^= packed << k;
    divide(product, phi[m]);
    ModularSlots::Values residues(degree);
    for (uint32_t k = 0; k < degree; ++k)
      residues[k] = mpz_tstbit(product.get_mpz_t(), k);
    const auto slots = encoder.decodeExact(residues);
    for (uint32_t slot = 0; slot < count; ++slot)
      ASSERT_EQ(slots[slot], uint64_t(a.integers[slot] & b.integers[slot % (count / 2)])) << m;
  }
}

TEST(WidePolynomial, ResiduesAgreeWithGmp) {
  const std::vector<uint32_t> primes = transformPrimes(8, 8);
  const WidePolynomial polynomial =
      WidePolynomial::rounded({-0x1.23456789abcdep199, 0x1p62, -0x1p62 - 1024, -2.6}, 2, 200);
  const Integers expected{mpz_class(-0x1.23456789abcdep199),
                          0,
                          mpz_class(0x1p62),
                          0,
                          mpz_class(-0x1p62 - 1024),
                          0,
                          -3,
                          0};
  std::vector<uint32_t> rows(8 * primes.size());
  for (size_t i = 0; i < primes.size(); ++i) {
    polynomial.reduce(primes[i], std::span(rows).subspan(8 * i, 8));
    for (size_t k = 0; k < 8; ++k)
      EXPECT_EQ(rows[8 * i + k], mpz_fdiv_ui(expected[k].get_mpz_t(), primes[i]));
  }
}

TEST(Packing, PadsRepeatsAndBroadcasts) {
  using Positions = std::vector<int64_t>;
  const Layout layout{Placement::field(2, 1), Placement::field(0, 1)};
  const Packing whole{{3, 3}, layout, {3, 3}};
  EXPECT_EQ(whole.positions(0), (Positions{0, 1, 0, 1, 3, 4, 3, 4}));
  EXPECT_EQ(whole.positions(1), (Positions{2, -1, 2, -1, 5, -1, 5, -1}));
  EXPECT_EQ(whole.positions(2), (Positions{6, 7, 6, 7, -1, -1, -1, -1}));
  const Packing column{{3, 3}, layout, {3, 1}};
  EXPECT_EQ(column.positions(1), (Positions{0, -1, 0, -1, 1, -1, 1, -1}));
  const Packing lastChunk{{2, 2}, layout, {5, 2}, 4};
  EXPECT_EQ(lastChunk.positions(0), (Positions{8, 9, 8, 9, 8, 9, 8, 9}));
}

} // namespace
} // namespace ringsmith
