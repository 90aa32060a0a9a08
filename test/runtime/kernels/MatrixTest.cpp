#include "runtime/kernels/Conversion.h"
#include "test/runtime/kernels/Oracle.h"

#include <numeric>

namespace ringsmith::oracle {
namespace {

using Shape = std::pair<uint32_t, uint32_t>;

TEST(Combine, EqualsTheMatrixProduct) {
  for (const uint32_t n : {8U, 32U, 2048U}) {
    Rig rig(n, Transform::Ntt);
    std::vector<CombineJob> jobs;
    std::vector<std::pair<Row, Words>> expected;
    for (const auto &[inputCount, outputCount] :
         {Shape{200, 10}, {0, 2}, {1, 1}, {16, 32}, {65, 37}, {17, 3}, {64, 5}}) {
      const uint32_t prime = jobs.size() % 2;
      const uint32_t p = rig.ring.primes[prime];
      Words inputs;
      Words outputs;
      Words matrix;
      for (uint32_t i = 0; i < inputCount; ++i)
        inputs.push_back(rig.random(prime));
      for (uint32_t j = 0; j < outputCount; ++j) {
        Words sum(n);
        for (const Row input : inputs) {
          // Times 2^32, the first output's weights are the largest residue.
          matrix.push_back(j == 0 ? p - inverseMod(uint64_t{1} << 32, p) : rig.scalar(prime));
          addScaled(sum, rig.rows[input], matrix.back(), p);
        }
        outputs.push_back(rig.blank());
        expected.emplace_back(outputs.back(), sum);
      }
      jobs.push_back({prime, inputCount, outputCount, rig.schedule.store(inputs),
                      rig.schedule.store(outputs), rig.schedule.store(matrix)});
    }
    rig.schedule.append(Kernel::Combine, jobs);
    const std::vector<Words> rows = rig.run();
    for (const auto &[row, words] : expected)
      ASSERT_EQ(rows[row], words) << "length " << n << ", row " << row;
  }
}

// In a step of many jobs, each block of the GPU takes a longer slice of the rows to sum.
TEST(Combine, AgreesWithDotInWideSteps) {
  Rig rig(1 << 16, Transform::Ntt);
  const Row a = rig.random(0);
  const Row b = rig.random(0);
  Schedule &schedule = rig.schedule;
  std::vector<CombineJob> combinations;
  std::vector<DotJob> dots;
  for (uint32_t k = 0; k < 128; ++k) {
    const Words scales = {rig.scalar(0), rig.scalar(0)};
    const std::vector<Term> terms = {{a, none, scales[0]}, {b, none, scales[1]}};
    combinations.push_back({0, 2, 1, schedule.store(Words{a, b}),
                            schedule.store(Words{rig.blank()}), schedule.store(scales)});
    dots.push_back({rig.blank(), 0, schedule.store(terms), 2});
  }
  schedule.append(Kernel::Combine, combinations);
  schedule.append(Kernel::Dot, dots);
  const std::vector<Words> rows = rig.run();
  for (const DotJob &job : dots)
    ASSERT_EQ(rows[job.out - 1], rows[job.out]);
}

/// Converts from the first primes to the last ones, which overlap them, and adds to odd outputs.
void checkConversion(uint32_t n, uint32_t inputCount, uint32_t outputCount) {
  Rig rig(n, Transform::Ntt, inputCount + outputCount - 1);
  const std::span<const uint32_t> from = std::span(rig.ring.primes).first(inputCount);
  const std::span<const uint32_t> to = std::span(rig.ring.primes).last(outputCount);
  const mpz_class q = std::accumulate(from.begin(), from.end(), mpz_class(1), std::multiplies());

  // Both signs, from zero to as near Q/2 as the rounding is promised.
  const mpz_class limit = q / 2 - (q >> 16) - 1;
  std::vector<mpz_class> values = {0, 1, -1, limit, -limit};
  gmp_randclass random(gmp_randinit_default);
  while (values.size() < n)
    values.emplace_back(random.get_z_range(2 * limit) - limit);
  const auto residues = [&](uint32_t p) {
    Words words;
    for (const mpz_class &value : values)
      words.push_back(modulo(value, p));
    return words;
  };

  Words inputs;
  Words inputPrimes;
  for (uint32_t i = 0; i < inputCount; ++i) {
    inputs.push_back(rig.add(residues(from[i])));
    inputPrimes.push_back(i);
  }
  Words outputs;
  Words outputPrimes;
  Words addends;
  std::vector<Words> expected;
  for (uint32_t j = 0; j < outputCount; ++j) {
    const uint32_t prime = inputCount - 1 + j;
    outputs.push_back(rig.blank());
    outputPrimes.push_back(prime);
    expected.push_back(residues(to[j]));
    const Row addend = j % 2 != 0 ? rig.random(prime) : none;
    addends.insert(addends.end(), {addend, rig.scalar(prime)});
    if (addend != none)
      addScaled(expected[j], rig.rows[addend], addends.back(), to[j]);
  }

  const Conversion conversion(from, to);
  Schedule &schedule = rig.schedule;
  schedule.append<ConvertJob>(
      Kernel::Convert, {{inputCount, outputCount, schedule.store(inputs), schedule.store(outputs),
                         schedule.store(inputPrimes), schedule.store(outputPrimes),
                         schedule.store(conversion.factors), schedule.store(conversion.matrix),
                         outputCount > 1 ? schedule.store(addends) : none}});
  const std::vector<Words> rows = rig.run();
  for (uint32_t j = 0; j < outputCount; ++j)
    ASSERT_EQ(rows[outputs[j]], expected[j]) << inputCount << " primes to " << outputCount;
}

TEST(Convert, GivesTheCentredRepresentative) {
  for (const uint32_t n : {8U, 64U, 1024U})
    for (const auto &[inputCount, outputCount] :
         {Shape{1, 1}, {2, 9}, {7, 20}, {12, 48}, {16, 3}, {31, 6}, {63, 5}, {64, 35}, {150, 40}})
      checkConversion(n, inputCount, outputCount);
}

} // namespace
} // namespace ringsmith::oracle
