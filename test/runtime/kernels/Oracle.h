// Schoolbook polynomial arithmetic in GMP, and a rig that runs jobs on each back end.

#pragma once

#include "runtime/backend/MakeBackend.h"
#include "runtime/cpu/CpuBackend.h"
#include "runtime/cuda/CudaBackend.h"
#include "runtime/math/Primes.h"

#include <gmpxx.h>
#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

namespace ringsmith::oracle {

using Words = std::vector<uint32_t>;

/// Primes that suit `length`: the largest under 2^30 and the smallest, by turns.
inline Words primesFor(uint32_t length, size_t count) {
  Words primes;
  const uint32_t step = 2 * length;
  for (uint32_t high = (1U << maxPrimeBits) + 1, low = 1; primes.size() < count;) {
    const uint32_t candidate = primes.size() % 2 == 0 ? high -= step : low += step;
    if (isPrime(candidate))
      primes.push_back(candidate);
  }
  return primes;
}

inline uint32_t modulo(const mpz_class &value, uint32_t p) {
  return mpz_fdiv_ui(value.get_mpz_t(), p);
}

/// a * b modulo X^n + 1 and p. It skips the zeros of b, so long rows are quick if b is sparse.
inline Words product(const Words &a, const Words &b, uint32_t p) {
  const size_t n = a.size();
  std::vector<mpz_class> sums(2 * n);
  for (size_t j = 0; j < n; ++j)
    for (size_t i = 0; b[j] != 0 && i < n; ++i)
      sums[i + j] += uint64_t{a[i]} * b[j];
  Words result(n);
  for (size_t k = 0; k < n; ++k)
    result[k] = modulo(sums[k] - sums[n + k], p);
  return result;
}

/// a(X^galois) modulo X^n + 1 and p.
inline Words substitute(const Words &a, uint32_t galois, uint32_t p) {
  const size_t n = a.size();
  Words result(n);
  for (size_t k = 0; k < n; ++k)
    result[k * galois % n] = k * galois % (2 * n) < n ? a[k] : (p - a[k]) % p;
  return result;
}

/// sum += scale * a modulo p.
inline void addScaled(Words &sum, const Words &a, uint32_t scale, uint32_t p) {
  for (size_t k = 0; k < sum.size(); ++k)
    sum[k] = (sum[k] + uint64_t{scale} * a[k]) % p;
}

/// A fixture whose parameter is the target. It skips the GPU if there is none.
class OnEachTarget : public testing::TestWithParam<Target> {
public:
  static std::string nameOf(const testing::TestParamInfo<Target> &test) {
    return test.param == Target::Cpu ? "Cpu" : "Cuda";
  }

protected:
  void SetUp() override {
    if (GetParam() == Target::Cuda && !cudaAvailable())
      GTEST_SKIP() << "no GPU";
  }
};

/// Rows and a schedule, to be run on every instruction set and on the GPU if there is one.
class Rig {
public:
  Rig(uint32_t length, Transform transform, size_t primes = 2, uint32_t cyclotomic = 0)
      : ring{cyclotomic != 0 ? length / 2 : length, cyclotomic, transform,
             primesFor(length, primes)},
        generator(length) {}

  uint32_t scalar(uint32_t prime) { return generator() % ring.primes[prime]; }

  Row add(const Words &words) {
    rows.push_back(words);
    return rows.size() - 1;
  }

  /// A row for a result, filled with what no kernel may leave there.
  Row blank() { return add(Words(ring.length(), UINT32_MAX)); }

  /// Random residues, among them runs of the extremes.
  Row random(uint32_t prime) {
    Words words(ring.length());
    for (size_t k = 0; k < words.size(); ++k)
      words[k] = k % 64 == 1 ? ring.primes[prime] - 1 : k % 64 == 2 ? 0 : scalar(prime);
    return add(words);
  }

  Row sparse(uint32_t prime) {
    Words words(ring.length());
    for (uint32_t count = words.size() <= 256 ? 256 : 3; count-- > 0;)
      words[generator() % words.size()] = scalar(prime);
    return add(words);
  }

  /// Appends a step that transforms `in` into a new row.
  Row transformed(Kernel kernel, Row in, uint32_t prime) {
    const Row out = blank();
    schedule.append<TransformJob>(kernel, {{out, in, prime}});
    return out;
  }

  /// Returns the rows after the schedule, and expects all back ends to agree on every bit.
  std::vector<Words> run() const {
    const std::vector<Words> result = runOn(*makeBackend(Target::Cpu, ring, rows.size()));
    for (const auto set : {cpu::InstructionSet::Portable, cpu::InstructionSet::Avx2})
      if (set < cpu::bestInstructionSet())
        expectSame(result, runOn(*cpu::makeBackend(ring, rows.size(), set)), "instruction sets");
#ifdef RINGSMITH_CUDA
    const std::pair<cuda::Limits, const char *> cards[] = {
        {{}, "CPU and GPU"},
        {{.clusterBlocks = 8}, "CPU and GPU with clusters of 8"},
        {{.clusterBlocks = 1}, "CPU and GPU without clusters"},
        {{.features = cuda::Features::Ampere}, "CPU and GPU as Ampere"}};
    for (const auto &[limits, what] : cards)
      if (ring.length() >= cuda::minimumLength && cudaAvailable())
        expectSame(result, runOn(*cuda::makeBackend(ring, rows.size(), limits)), what);
#endif
    return result;
  }

  Ring ring;
  std::vector<Words> rows;
  Schedule schedule;
  /// For `Backend::declareRuns`, by row.
  std::map<Row, unsigned> runBits;
  /// For `Backend::declareTemporary`. They come back as they went in.
  std::set<Row> temporaries;

private:
  std::vector<Words> runOn(Backend &backend) const {
    for (Row row = 0; row < rows.size(); ++row)
      backend.upload(row, rows[row]);
    for (const auto [row, bits] : runBits)
      backend.declareRuns(row, 1, bits);
    for (const Row row : temporaries)
      backend.declareTemporary(row, 1);
    backend.prepare(schedule)();
    std::vector<Words> result = rows;
    for (Row row = 0; row < rows.size(); ++row)
      if (!temporaries.contains(row))
        backend.download(row, result[row]);
    return result;
  }

  static void expectSame(const std::vector<Words> &a, const std::vector<Words> &b,
                         const char *what) {
    for (size_t row = 0; row < a.size(); ++row)
      ASSERT_EQ(a[row], b[row]) << what << " differ in row " << row;
  }

  std::mt19937 generator;
};

} // namespace ringsmith::oracle
