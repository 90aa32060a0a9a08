#include "test/runtime/kernels/Oracle.h"

namespace ringsmith::oracle {
namespace {

class Transforms : public testing::TestWithParam<std::tuple<Transform, unsigned>> {
protected:
  Transform transform = std::get<0>(GetParam());
  unsigned bits = std::get<1>(GetParam());
  uint32_t n = 1U << bits;
  Rig rig{n, transform};
};

uint32_t evaluate(const Words &a, uint64_t x, uint32_t p) {
  uint64_t value = 0;
  for (size_t k = a.size(); k-- > 0;)
    value = (value * x + a[k]) % p;
  return value;
}

uint32_t reversed(uint32_t k, unsigned bits) {
  return bits == 0 ? 0 : (k & 1) << (bits - 1) | reversed(k >> 1, bits - 1);
}

TEST_P(Transforms, KeepTheDocumentedOrder) {
  const Row in = rig.random(0);
  const Row out = rig.transformed(Kernel::Forward, in, 0);
  const Words slots = rig.run()[out];

  const uint32_t p = rig.ring.primes[0];
  uint32_t nonResidue = 2;
  while (mpz_ui_kronecker(nonResidue, mpz_class(p).get_mpz_t()) == 1)
    ++nonResidue;
  const uint64_t psi = powMod(nonResidue, (p - 1) / (2 * n), p);
  const auto valueAt = [&](uint32_t exponent) {
    return evaluate(rig.rows[in], powMod(psi, exponent % (2 * n), p), p);
  };
  for (int sample = 0; sample < 16; ++sample) {
    if (transform == Transform::Ntt) {
      const uint32_t k = rig.scalar(0) % n;
      EXPECT_EQ(slots[k], valueAt(2 * reversed(k, bits) + 1));
    } else {
      const uint32_t k = rig.scalar(0) % (n / 2);
      const uint32_t imaginary = mulMod(slots[n / 2 + k], powMod(psi, n / 2, p), p);
      EXPECT_EQ((slots[k] + imaginary) % p, valueAt(4 * reversed(k, bits - 1) + 1));
      EXPECT_EQ((slots[k] + p - imaginary) % p, valueAt(4 * reversed(k, bits - 1) - 1));
    }
  }
}

TEST_P(Transforms, ScaleAndAddInPlace) {
  std::vector<TransformJob> forward;
  std::vector<TransformJob> inverse;
  std::vector<Words> expected;
  for (uint32_t prime = 0; prime < 2; ++prime) {
    const uint32_t p = rig.ring.primes[prime];
    const Row x = rig.random(prime);
    const Row y = rig.random(prime);
    const Row z = rig.random(prime);
    forward.push_back({x, x, prime, rig.scalar(prime), rig.transformed(Kernel::Forward, y, prime),
                       rig.scalar(prime)});
    inverse.push_back({x, x, prime, rig.scalar(prime), z, p - 1});

    Words &sum = expected.emplace_back(n);
    addScaled(sum, rig.rows[x], mulMod(forward[prime].scale, inverse[prime].scale, p), p);
    addScaled(sum, rig.rows[y], mulMod(forward[prime].addendScale, inverse[prime].scale, p), p);
    addScaled(sum, rig.rows[z], p - 1, p);
  }
  rig.schedule.append(Kernel::Forward, forward);
  rig.schedule.append(Kernel::Inverse, inverse);
  const std::vector<Words> rows = rig.run();
  for (uint32_t prime = 0; prime < 2; ++prime)
    EXPECT_EQ(rows[inverse[prime].out], expected[prime]);
}

TEST_P(Transforms, CarryProductsAndAutomorphisms) {
  const uint32_t prime = bits % 2;
  const uint32_t p = rig.ring.primes[prime];
  const Row a = rig.random(prime);
  const Row b = rig.sparse(prime);
  const Row aSlots = rig.transformed(Kernel::Forward, a, prime);
  const Row bSlots = rig.transformed(Kernel::Forward, b, prime);

  std::vector<Term> terms;
  Words plain(n);
  Words multiplied(n);
  const uint32_t anyOdd = (rig.scalar(0) | 1) % (2 * n);
  for (const uint32_t galois : {1U, 3U, 5U, n + 1, 2 * n - 1, anyOdd, anyOdd ^ 2}) {
    const uint32_t scale = rig.scalar(prime);
    terms.push_back({aSlots, none, scale, galois});
    terms.push_back({aSlots, bSlots, 1, galois});
    terms.push_back({aSlots, bSlots, scale, galois});
    addScaled(plain, substitute(rig.rows[a], galois, p), scale, p);
    addScaled(multiplied, substitute(rig.rows[a], galois, p), scale + 1, p);
  }
  const Row sum = rig.blank();
  const Row empty = rig.blank();
  const auto count = static_cast<uint32_t>(terms.size());
  rig.schedule.append<DotJob>(
      Kernel::Dot, {{sum, prime, rig.schedule.store(terms), count}, {empty, prime, 0, 0}});
  const Row out = rig.transformed(Kernel::Inverse, sum, prime);

  addScaled(plain, product(multiplied, rig.rows[b], p), 1, p);
  const std::vector<Words> rows = rig.run();
  EXPECT_EQ(rows[out], plain);
  EXPECT_EQ(rows[empty], Words(n));
}

INSTANTIATE_TEST_SUITE_P(Kernels, Transforms,
                         testing::Combine(testing::Values(Transform::Ntt, Transform::Dgt),
                                          testing::Range(3U, 18U)),
                         [](const auto &test) {
                           return (std::get<0>(test.param) == Transform::Ntt ? "Ntt" : "Dgt") +
                                  std::to_string(std::get<1>(test.param));
                         });

// The GPU has other kernels, and other batches, for a step of many long rows.
TEST(WideSteps, GiveTheSameTransforms) {
  for (const Transform transform : {Transform::Ntt, Transform::Dgt}) {
    Rig rig(1 << 16, transform);
    const Row in = rig.random(0);
    const Row alone = rig.transformed(Kernel::Forward, in, 0);
    std::vector<TransformJob> forward;
    std::vector<TransformJob> inverse;
    for (uint32_t k = 0; k < 70; ++k) {
      forward.push_back({rig.blank(), in, 0, 2, alone, rig.ring.primes[0] - 1});
      inverse.push_back({rig.blank(), forward.back().out, 0, 2, in, rig.ring.primes[0] - 1});
    }
    rig.schedule.append(Kernel::Forward, forward);
    rig.schedule.append(Kernel::Inverse, inverse);
    const std::vector<Words> rows = rig.run();
    for (const TransformJob &job : inverse) {
      ASSERT_EQ(rows[job.in], rows[alone]);
      ASSERT_EQ(rows[job.out], rows[in]);
    }
  }
}

// The GPU pairs sums that have factors in common, and reads one word of each run of a short row.
TEST(Dot, SumsThatShareFactorsOrHaveShortRowsEqualTheirProducts) {
  constexpr uint32_t n = 1 << 14;
  for (const Transform transform : {Transform::Ntt, Transform::Dgt}) {
    Rig rig(n, transform);
    const uint32_t p = rig.ring.primes[0];
    std::vector<std::pair<Row, Row>> factors, plaintexts;
    for (const unsigned bits : {0, 1, 2, 5, 13, 14}) {
      const Row own = rig.random(0);
      factors.emplace_back(own, rig.transformed(Kernel::Forward, own, 0));
      Words words(n);
      words[0] = rig.scalar(0);
      words[n - (1 << bits)] = rig.scalar(0);
      const Row plain = rig.add(words);
      plaintexts.emplace_back(plain, rig.transformed(Kernel::Forward, plain, 0));
      rig.runBits[plaintexts.back().second] = bits;
    }

    std::vector<DotJob> jobs;
    std::vector<std::pair<Row, Words>> expected;
    for (uint32_t job = 0; job < 72; ++job) {
      std::vector<Term> terms;
      Words sum(n);
      // Neighbours have the same factors, some of them or none, and some terms have no second.
      for (uint32_t k = job % 5 / 3; k < job % 7; ++k) {
        const uint32_t galois = job < 36 ? 1 : 2 * (k * 5 + job / 4) + 1,
                       scale = k == 2 ? p - 1 : 1;
        const auto [b, transformedB] = plaintexts[(job + k) % plaintexts.size()];
        const bool isPlain = (job + k) % 4 == 0;
        terms.push_back({factors[k].second, isPlain ? none : transformedB, scale, galois});
        const Words moved = substitute(rig.rows[factors[k].first], galois, p);
        addScaled(sum, isPlain ? moved : product(moved, rig.rows[b], p), scale, p);
      }
      jobs.push_back(
          {rig.blank(), 0, rig.schedule.store(terms), static_cast<uint32_t>(terms.size())});
      expected.emplace_back(jobs.back().out, sum);
    }
    rig.schedule.append(Kernel::Dot, jobs);
    for (auto &[row, sum] : expected)
      row = rig.transformed(Kernel::Inverse, row, 0);
    const std::vector<Words> rows = rig.run();
    for (const auto &[row, sum] : expected)
      ASSERT_TRUE(rows[row] == sum) << row;
  }
}

// The GPU takes long sums in bands of 128 jobs.
TEST(Dot, ManyLongSumsFillEveryWord) {
  Rig rig(4096, Transform::Ntt);
  const uint32_t p = rig.ring.primes[0];
  const Row a = rig.random(0);
  std::vector<DotJob> jobs(300);
  for (uint32_t scale = 0; scale < 300; ++scale)
    jobs[scale] = {rig.blank(), 0, rig.schedule.store(std::vector(20, Term{a, none, scale})), 20};
  rig.schedule.append(Kernel::Dot, jobs);
  const std::vector<Words> rows = rig.run();
  for (uint32_t scale = 0; scale < 300; ++scale) {
    Words expected(4096);
    addScaled(expected, rig.rows[a], 20 * scale, p);
    ASSERT_TRUE(rows[jobs[scale].out] == expected) << scale;
  }
}

TEST(Dot, LongSumsOfTheLargestResiduesDoNotOverflow) {
  for (const Transform transform : {Transform::Ntt, Transform::Dgt}) {
    Rig rig(1024, transform);
    const uint32_t p = rig.ring.primes[0];
    const Row a = rig.add(Words(1024, p - 1));
    const Row out = rig.blank();
    const Offset terms = rig.schedule.store(std::vector<Term>(1601, {a, a}));
    rig.schedule.append<DotJob>(Kernel::Dot, {{out, 0, terms, 1601}});
    // (-1)^2 = 1, and (-1 - i)^2 = 2i.
    Words expected(1024, transform == Transform::Ntt ? 1601 : 3202);
    if (transform == Transform::Dgt)
      std::fill_n(expected.begin(), 512, 0);
    EXPECT_EQ(rig.run()[out], expected);
  }
}

} // namespace
} // namespace ringsmith::oracle
