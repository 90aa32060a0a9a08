// Which transforms take a cluster. `Rig` checks their results under each limit.

#ifdef RINGSMITH_CUDA

#include "runtime/backend/MakeBackend.h"
#include "runtime/cuda/Device.h"
#include "runtime/cuda/Kernels.h"
#include "test/runtime/format/Manifests.h"

namespace ringsmith::cuda {
namespace {

/// The launches of a step, on a card that allows `limit` blocks in a cluster.
std::vector<Launch> launchesUnder(uint32_t limit, unsigned bits, uint32_t jobs = 1,
                                  Direction direction = Direction::Forward,
                                  Transform transform = Transform::Ntt) {
  return transformLaunches(direction, transform, bits, jobs,
                           [&](const Launch &launch) { return launch.blocks <= limit; });
}

void expectClusterOrTwoPasses(const std::vector<Launch> &launches, uint32_t blocks, bool fits) {
  ASSERT_EQ(launches.size(), fits ? 1U : 2U);
  for (const Launch &launch : launches)
    EXPECT_EQ(launch.isCluster, fits);
  EXPECT_TRUE(!fits || launches[0].blocks == blocks);
}

TEST(Clusters, GiveWayToTwoPassesWhereTheyAreRefused) {
  for (const uint32_t limit : {1, 8, 16})
    for (unsigned bits = 13; bits <= 17; ++bits)
      for (const uint32_t jobs : {1, 1000})
        for (const Direction direction : {Direction::Forward, Direction::Inverse})
          for (const Transform transform : {Transform::Ntt, Transform::Dgt}) {
            SCOPED_TRACE(testing::Message() << "2^" << bits << " words, limit " << limit);
            const uint32_t blocks = 1 << (bits - 12);
            expectClusterOrTwoPasses(launchesUnder(limit, bits, jobs, direction, transform), blocks,
                                     blocks <= limit);
          }
}

TEST(Clusters, AreGrantedOrRefusedByTheDriver) {
  if (!available() || device().features != Features::Hopper)
    GTEST_SKIP() << "no GPU with clusters";
  // No card has clusters this large. An answer is kept, so this takes a kernel that forms none.
  Launch tooLarge = launchesUnder(1, 12)[0];
  tooLarge.blocks = 64;
  EXPECT_FALSE(requestCluster(tooLarge));
  EXPECT_TRUE(requestCluster(launchesUnder(2, 13)[0]));
}

TEST(Clusters, NeedAPositiveLimit) {
  setenv("RINGSMITH_CUDA_CLUSTER_LIMIT", "none", 1);
  EXPECT_TRUE(test::fails(Error::Kind::Resource,
                          "RINGSMITH_CUDA_CLUSTER_LIMIT must be a positive whole number",
                          [] { ringsmith::makeBackend(Target::Cuda, {}, 1); }));
  unsetenv("RINGSMITH_CUDA_CLUSTER_LIMIT");
}

} // namespace
} // namespace ringsmith::cuda

#endif
