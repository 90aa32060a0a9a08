#include "runtime/kernels/Memory.h"
#include "runtime/kernels/Threads.h"
#include "runtime/math/Error.h"
#include "runtime/math/Interrupt.h"
#include "test/runtime/kernels/Oracle.h"

#include <sys/wait.h>
#include <unistd.h>

#include <future>
#include <numeric>

namespace ringsmith::oracle {
namespace {

constexpr uint32_t n = 1 << 14;

std::string refusal(const std::function<void()> &work) {
  try {
    work();
  } catch (const Error &error) {
    EXPECT_EQ(error.kind, Error::Kind::Resource);
    return error.what();
  }
  return "";
}

bool succeedsInChild(const std::function<bool()> &work) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(work() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

class Backends : public OnEachTarget {
protected:
  void TearDown() override { unsetenv("RINGSMITH_MEMORY_LIMIT"); }

  std::unique_ptr<Backend> make(Row rows) const { return makeBackend(GetParam(), ring, rows); }

  /// Doubles rows by way of their transforms, as often as `steps` says, in two runs.
  bool doubles(Row rows, uint32_t steps) const {
    std::vector<TransformJob> forward;
    std::vector<TransformJob> inverse;
    for (Row row = 0; row < rows; ++row) {
      forward.push_back({row, row, 0, 2});
      inverse.push_back({row, row, 0});
    }
    Schedule schedule;
    for (uint32_t step = 0; step < steps; ++step) {
      schedule.append(Kernel::Forward, forward);
      schedule.append(Kernel::Inverse, inverse);
    }
    Words words(size_t{rows} * n);
    std::iota(words.begin(), words.end(), 0);
    Words expected(words.size());
    addScaled(expected, words, powMod(4, steps, ring.primes[0]), ring.primes[0]);

    const auto backend = make(rows);
    const auto run = backend->prepare(schedule);
    backend->upload(0, words);
    run();
    run();
    backend->download(0, words);
    return words == expected;
  }

  Ring ring{n, 0, Transform::Ntt, primesFor(n, 1)};
};

TEST_P(Backends, CopyAndWipeRows) {
  const auto first = make(700);
  const auto second = make(700);
  Words words(size_t{699} * n);
  std::iota(words.begin(), words.end(), 1);
  first->upload(1, words);
  second->copy(0, *first, 1, 699);
  second->wipe(1, 2);
  Words result(words.size());
  second->download(0, result);
  std::fill_n(&words[n], 2 * n, 0);
  EXPECT_TRUE(result == words);
}

TEST_P(Backends, RunEmptyWideAndLongSchedules) {
  EXPECT_TRUE(doubles(0, 0));
  EXPECT_TRUE(doubles(1500, 1));
  EXPECT_TRUE(doubles(1, 2100));
}

// A doubling and an addition do not commute, so the result shows the order of the steps too.
TEST_P(Backends, FollowNestedCalls) {
  const uint32_t p = ring.primes[0];
  Schedule schedule;
  const auto update = [&](uint32_t scale, uint32_t added) {
    schedule.append<DotJob>(
        Kernel::Dot, {{2, 0, schedule.store<Term>({{0, none, scale}, {1, none, added}}), 2}});
    schedule.append<DotJob>(Kernel::Dot, {{0, 0, schedule.store<Term>({{2}}), 1}});
  };
  update(2, 1);
  schedule.steps.push_back({Kernel::Return, 0, 0});
  update(1, 7);
  schedule.steps.push_back({Kernel::Call, 0, 30});
  update(3, 0);
  schedule.steps.push_back({Kernel::Return, 0, 0});
  schedule.steps.push_back({Kernel::Call, 3, 20});
  schedule.steps.push_back({Kernel::Call, 0, 0});
  update(5, 2);
  schedule.steps.push_back({Kernel::Call, 0, 1});

  uint64_t expected = 1;
  for (int outer = 0; outer < 20; ++outer) {
    expected += 7;
    for (int inner = 0; inner < 30; ++inner)
      expected = (2 * expected + 1) % p;
    expected *= 3;
  }
  expected = (2 * (5 * expected + 2) + 1) % p;

  const auto backend = make(3);
  const auto run = backend->prepare(schedule);
  for (int trial = 0; trial < 2; ++trial) {
    backend->upload(0, Words(2 * n, 1));
    run();
    Words words(n);
    backend->download(0, words);
    EXPECT_TRUE(words == Words(n, expected));
  }
}

TEST_P(Backends, StopBetweenRounds) {
  Schedule schedule;
  schedule.append<DotJob>(Kernel::Dot, {{0, 0, 0, 0}});
  schedule.steps.push_back({Kernel::Return, 0, 0});
  schedule.steps.push_back({Kernel::Call, 0, UINT32_MAX});
  const auto backend = make(1);
  const auto run = backend->prepare(schedule);
  static thread_local int polls = 0;
  polls = 0;
  setInterruptCheck([] { return ++polls == 100; }, std::chrono::milliseconds(0));
  EXPECT_THROW(run(), Interrupted);
  setInterruptCheck(nullptr);
  EXPECT_TRUE(doubles(1, 1));
}

TEST_P(Backends, ServeManyThreads) {
  std::vector<std::future<bool>> results(4);
  for (std::future<bool> &result : results)
    result = std::async(std::launch::async, [&] { return doubles(16, 5); });
  for (std::future<bool> &result : results)
    EXPECT_TRUE(result.get());
}

TEST_P(Backends, CountLiveArenasAgainstTheLimit) {
  // Earlier tests may have left the arena that `bigint` keeps for its next call.
  const uint64_t live = UINT64_MAX - memoryAllowance(GetParam());
  const std::string limit = std::to_string(live + 200000);
  setenv("RINGSMITH_MEMORY_LIMIT", limit.c_str(), 1);
  auto first = make(2);
  EXPECT_EQ(refusal([&] { make(2); }), "not enough memory: 131072 bytes are needed, and 68928 are "
                                       "available under RINGSMITH_MEMORY_LIMIT=" +
                                           limit);
  first.reset();
  EXPECT_EQ(refusal([&] { make(3); }), "");

  setenv("RINGSMITH_MEMORY_LIMIT", "2GB", 1);
  EXPECT_EQ(refusal([&] { make(1); }),
            "RINGSMITH_MEMORY_LIMIT must be a positive whole number, not '2GB'");
}

TEST_P(Backends, RefuseMoreThanThereIs) {
  EXPECT_TRUE(refusal([&] { make(1U << 31); }).starts_with("not enough memory: 140737488355328"));
}

TEST_P(Backends, WorkOrRefuseAfterFork) {
  ASSERT_TRUE(doubles(16, 1));
  EXPECT_TRUE(succeedsInChild([&] {
    if (GetParam() == Target::Cpu)
      return doubles(16, 1);
    return !cudaAvailable() && refusal([&] { make(1); }).find("fork") != std::string::npos;
  }));
}

INSTANTIATE_TEST_SUITE_P(Kernels, Backends, testing::Values(Target::Cpu, Target::Cuda),
                         OnEachTarget::nameOf);

TEST(Threads, CarryAnExceptionToTheCaller) {
  const auto fail = [](size_t index) {
    if (index == 77)
      throw Error(Error::Kind::Resource, "at 77");
  };
  EXPECT_EQ(refusal([&] { parallelFor(100, 4, fail); }), "at 77");
}

} // namespace
} // namespace ringsmith::oracle
