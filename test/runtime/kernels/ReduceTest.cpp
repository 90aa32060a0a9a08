#include "test/runtime/kernels/Oracle.h"

namespace ringsmith::oracle {
namespace {

/// Phi_m by long division, one prime factor l at a time: Phi_ml(X) = Phi_m(X^l) / Phi_m(X).
std::vector<int64_t> cyclotomic(uint32_t m) {
  std::vector<int64_t> phi = {-1, 1};
  for (const size_t l : {3, 5, 17, 257}) {
    if (m % l != 0)
      continue;
    const size_t degree = phi.size() - 1;
    std::vector<int64_t> rest(degree * l + 1);
    for (size_t k = 0; k <= degree; ++k)
      rest[k * l] = phi[k];
    std::vector<int64_t> quotient(rest.size() - degree);
    for (size_t k = quotient.size(); k-- > 0;) {
      quotient[k] = rest[k + degree];
      for (size_t i = 0; i <= degree; ++i)
        rest[k + i] -= quotient[k] * phi[i];
    }
    phi = quotient;
  }
  return phi;
}

// The input is remainder + quotient * Phi_m, for a known remainder.
TEST(Reduce, LeavesTheRemainder) {
  for (const uint32_t m : {5, 15, 17, 51, 85, 255, 257, 771, 1285, 3855, 4369, 21845, 65535}) {
    const std::vector<int64_t> phi = cyclotomic(m);
    const size_t degree = phi.size() - 1;
    Rig rig(2 * degree, Transform::Ntt, 2, m);
    std::vector<ReduceJob> jobs;
    std::vector<Words> expected;
    for (uint32_t prime = 0; prime < 2; ++prime) {
      const uint32_t p = rig.ring.primes[prime];
      Words modulus(2 * degree);
      for (size_t k = 0; k <= degree; ++k)
        modulus[k] = residue(phi[k], p);
      Words remainder = rig.rows[rig.random(prime)];
      Words quotient = rig.rows[rig.sparse(prime)];
      std::fill_n(&remainder[degree], degree, 0);
      std::fill_n(&quotient[degree], degree, 0);
      quotient.front() = quotient[degree - 1] = p - 1;

      Words input = product(modulus, quotient, p);
      addScaled(input, remainder, 1, p);
      const Row in = rig.add(input);
      jobs.push_back({prime == 0 ? in : rig.blank(), in, prime});
      expected.push_back(remainder);
    }
    rig.schedule.append(Kernel::Reduce, jobs);
    const std::vector<Words> rows = rig.run();
    for (uint32_t prime = 0; prime < 2; ++prime)
      EXPECT_EQ(rows[jobs[prime].out], expected[prime]) << "m = " << m;
  }
}

} // namespace
} // namespace ringsmith::oracle
