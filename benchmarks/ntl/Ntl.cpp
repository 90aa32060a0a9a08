// The work of benchmarks/bigint.py, on one thread of NTL: benchmark-ntl SIZE LENGTH

#include <NTL/ZZ_pX.h>
#include <NTL/mat_ZZ_p.h>

#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

template <typename Work>
static double medianMilliseconds(int repeats, Work work) {
  std::vector<double> times;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    const double start = NTL::GetWallTime();
    work();
    times.push_back(1e3 * (NTL::GetWallTime() - start));
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

int main(int argc, char **argv) {
  if (argc != 3) {
    std::fputs("usage: benchmark-ntl SIZE LENGTH\n", stderr);
    return 2;
  }
  const long size = std::stol(argv[1]), length = std::stol(argv[2]);

  NTL::ZZ_p::init(NTL::power2_ZZ(1088) - 89);
  const NTL::ZZ_pX a = NTL::random_ZZ_pX(length), b = NTL::random_ZZ_pX(length);
  NTL::ZZ_pX product;
  std::printf("negacyclic product, NTL: %.2f ms\n", medianMilliseconds(5, [&] {
                NTL::mul(product, a, b);
                product = NTL::trunc(product, length) - (product >> length);
              }));

  // The whole matrix would take NTL 16 GB. Rows cost the same, so some stand for all.
  NTL::ZZ_p::init(NTL::power2_ZZ(1024) - 105);
  const long rows = std::min(size, 256L);
  const NTL::mat_ZZ_p matrix = NTL::random_mat_ZZ_p(rows, size);
  const NTL::vec_ZZ_p vector = NTL::random_vec_ZZ_p(size);
  NTL::vec_ZZ_p result;
  const double time = medianMilliseconds(3, [&] { NTL::mul(result, matrix, vector); });
  std::printf("matvec, NTL, scaled from %ld rows: %.0f ms\n", rows,
              time * static_cast<double>(size) / static_cast<double>(rows));
}
