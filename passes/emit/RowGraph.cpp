#include "passes/emit/RowGraph.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

namespace ringsmith::emit {

uint32_t RowGraph::residueOf(long double weight, uint32_t prime) const {
  if (weight == 1)
    return 1;
  const int64_t p = primes[prime];
  const auto small =
      static_cast<int64_t>(std::abs(weight) < 0x1p63L ? weight : std::fmod(weight, p));
  return static_cast<uint32_t>((small % p + p) % p);
}

std::vector<uint32_t> RowGraph::removeDeadRows() {
  std::vector<uint32_t> reads(producers.size());
  for (Job &job : llvm::reverse(jobs)) {
    bool live = false;
    for (Output &output : job.outputs) {
      if (output.row != none && output.row >= fixedRows && reads[output.row] == 0)
        producers[std::exchange(output.row, none)] = none;
      live |= output.row != none;
    }
    if (!live)
      job = {};
    job.forEachRead([&](Row row) { ++reads[row]; });
  }
  return reads;
}

} // namespace ringsmith::emit
