// Words reach a back end and return, and after a wipe no copy of them is left in this process.

#include "runtime/math/Secret.h"
#include "test/runtime/kernels/Oracle.h"

#include <fcntl.h>
#include <unistd.h>

#include <fstream>

namespace ringsmith::oracle {
namespace {

constexpr uint32_t n = 1024;

/// The secret is a run of words in which each gives the next, so a search needs no copy of it.
uint32_t successor(uint32_t word) { return word * 1664525 + 1013904223; }

/// Looks for half a row of the secret, which is more than registers can have spilled.
bool holdsSecret(int memory, uint64_t begin, uint64_t end) {
  SecretVector<uint32_t> words(1 << 16);
  const size_t bytes = words.size() * sizeof(uint32_t);
  for (uint64_t at = begin; at < end; at += bytes) {
    const ssize_t got = pread(memory, words.data(), std::min<uint64_t>(bytes, end - at), at);
    for (ssize_t k = 1, run = 0; k < got / ssize_t{sizeof(uint32_t)}; ++k) {
      run = words[k] == successor(words[k - 1]) ? run + 1 : 0;
      if (run == n / 2)
        return true;
    }
  }
  return false;
}

bool processHoldsSecret() {
  const int memory = open("/proc/self/mem", O_RDONLY);
  std::ifstream maps("/proc/self/maps");
  bool found = false;
  for (std::string line; !found && std::getline(maps, line);) {
    // A line begins "BEGIN-END rw". Those of the card's own files may be its registers.
    if (line.find(" rw") != line.find(' ') || line.find("/dev/nvidia") != std::string::npos)
      continue;
    found = holdsSecret(memory, std::stoull(line, nullptr, 16),
                        std::stoull(line.substr(line.find('-') + 1), nullptr, 16));
  }
  close(memory);
  return found;
}

class Transfers : public OnEachTarget {};

TEST_P(Transfers, LeaveNothingAfterAWipe) {
  // The GPU stages under 1,024 of these rows in pieces of 128, up to 4,096 in pieces of 2,048, and
  // more in several lanes.
  for (const Row rows : {1, 128, 129, 257, 1023, 1024, 2049, 4097}) {
    SCOPED_TRACE(rows);
    const auto backend = makeBackend(GetParam(), {n, 0, Transform::Ntt, primesFor(n, 1)}, rows);
    {
      SecretVector<uint32_t> secret(size_t{rows} * n);
      SecretVector<uint32_t> returned(secret.size());
      std::ranges::generate(secret, [word = rows]() mutable { return word = successor(word); });
      backend->upload(0, secret);
      backend->download(0, returned);
      EXPECT_TRUE(returned == secret);
      // A later, shorter transfer must not shorten the wipe.
      backend->upload(0, Words(n));
      ASSERT_TRUE(processHoldsSecret());
    }
    backend->wipe(0, rows);
    EXPECT_FALSE(processHoldsSecret());
  }
}

TEST_P(Transfers, LeaveTheRowsBetweenRuns) {
  for (const auto [runs, run] : {std::pair<Row, Row>(2, 1), {3, 200}, {700, 3}, {1500, 3}}) {
    const Row stride = run + 2;
    const auto backend =
        makeBackend(GetParam(), {n, 0, Transform::Ntt, primesFor(n, 1)}, 1 + runs * stride);
    Words words(size_t{runs} * run * n), returned(words.size());
    std::iota(words.begin(), words.end(), 1);
    Words arena((1 + size_t{runs} * stride) * n), expected = arena;
    for (size_t index = 0; index < runs; ++index)
      std::copy_n(&words[index * run * n], run * n, &expected[(1 + index * stride) * n]);

    const Rows rows(1, run, stride, /*isPublic=*/true);
    backend->upload(rows, words);
    backend->download(rows, returned);
    backend->download(0, arena);
    EXPECT_TRUE(returned == words && arena == expected) << runs;
  }
}

INSTANTIATE_TEST_SUITE_P(Kernels, Transfers, testing::Values(Target::Cpu, Target::Cuda),
                         OnEachTarget::nameOf);

} // namespace
} // namespace ringsmith::oracle
