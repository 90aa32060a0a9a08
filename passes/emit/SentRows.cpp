// An input has one level, but its ciphertexts may each be used at another, as the round keys of a
// cipher are. The rows that no step reads need not travel.

#include "passes/emit/Passes.h"

namespace ringsmith::emit {

std::vector<SentRun> rowsRead(const Plan &plan, size_t index, const llvm::BitVector &reads) {
  const Input &input = plan.manifest.inputs[index];
  const Window primes = input.level.primes;
  std::vector<SentRun> runs;
  Row row = plan.inputs[index];
  for (int64_t left = input.ciphertexts(); left > 0; --left) {
    std::optional<Window> read;
    for (uint32_t part = 0; part < plan.manifest.parameters.parts(); ++part)
      for (uint32_t prime = primes.first; prime < primes.end; ++prime)
        if (const Window own{prime, prime + 1}; reads.test(row++))
          read = read.value_or(own).hull(own);
    if (runs.empty() || runs.back().primes != read.value_or(Window{}))
      runs.push_back({0, read.value_or(Window{})});
    ++runs.back().count;
  }
  return runs;
}

void omitUnreadRows(Plan &plan, const llvm::BitVector &reads) {
  // Another circuit under this manifest cannot read what is not sent, so the saving must be large.
  constexpr int64_t leastBytes = int64_t{1} << 28;
  for (auto [index, input] : llvm::enumerate(plan.manifest.inputs)) {
    if (input.isPublic)
      continue;
    std::vector<SentRun> runs = rowsRead(plan, index, reads);
    int64_t unread = 0;
    for (SentRun &run : runs) {
      // What is not read at all has a weight of 0, which the next model's need not be.
      if (run.primes.size() == 0)
        run.primes = input.level.primes;
      unread += run.count * (input.level.primes.size() - run.primes.size());
    }
    if (unread * plan.manifest.parameters.ring.degree * int64_t{sizeof(uint32_t)} >= leastBytes)
      input.sent = runs;
  }
}

} // namespace ringsmith::emit
