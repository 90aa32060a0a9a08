#include "runtime/cuda/Transform.cuh"

namespace ringsmith::cuda {
namespace {

constexpr unsigned maximumBits = 17;
/// A block has 2^12 words, and no card allows more than sixteen blocks in a cluster.
constexpr unsigned maximumClusterBits = 16;
/// From this many of the longest rows on, half as many threads with two turns each are faster.
constexpr uint32_t manyRows = 64;

/// `Resident` threads should fit a multiprocessor, which sets their registers.
template <Direction Way, typename Row, unsigned Resident>
__global__ void __launch_bounds__(Row::threads, Resident / Row::threads)
    transformRows([[maybe_unused]] Arguments arguments) {
  if constexpr (Row::isCluster && !cluster::exists)
    __trap();
  else if constexpr (Way == Direction::Forward)
    Row(arguments).forward();
  else
    Row(arguments).inverse();
}

template <Direction Way, Transform Kind, unsigned Bits, Part Rounds, unsigned Resident,
          unsigned Turns = 1>
Launch launchOf() {
  using Row = RowTransform<Way, Kind, Bits, Rounds, Turns>;
  return {transformRows<Way, Row, Resident>,
          Row::grid,
          Row::threads,
          Row::sharedBytes,
          0,
          0,
          Row::isCluster};
}

template <Direction Way, Transform Kind, unsigned Bits>
Launch clusterLaunchOf([[maybe_unused]] uint32_t jobs) {
  if constexpr (Bits == maximumClusterBits)
    if (jobs >= manyRows)
      return launchOf<Way, Kind, Bits, Part::Whole, 1024, 2>();
  return launchOf<Way, Kind, Bits, Part::Whole, 1536>();
}

template <Direction Way, Transform Kind, unsigned Bits = 10>
std::vector<Launch> launchesOf(unsigned bits, uint32_t jobs, const ClusterFilter &allowsCluster) {
  if constexpr (Bits < maximumBits)
    if (bits > Bits)
      return launchesOf<Way, Kind, Bits + 1>(bits, jobs, allowsCluster);

  if constexpr (Bits <= blockBits + leafBits) {
    return {launchOf<Way, Kind, Bits, Part::Whole, 1024>()};
  } else {
    if constexpr (Bits <= maximumClusterBits)
      if (const Launch whole = clusterLaunchOf<Way, Kind, Bits>(jobs); allowsCluster(whole))
        return {whole};
    const Launch top = launchOf<Way, Kind, Bits, Part::Top, (Bits < maximumBits ? 1024 : 768)>();
    const Launch lines = launchOf<Way, Kind, Bits, Part::Lines, 1536>();
    return Way == Direction::Forward ? std::vector{top, lines} : std::vector{lines, top};
  }
}

template <Direction Way>
std::vector<Launch> launchesOf(Transform transform, unsigned bits, uint32_t jobs,
                               const ClusterFilter &allowsCluster) {
  return transform == Transform::Ntt ? launchesOf<Way, Transform::Ntt>(bits, jobs, allowsCluster)
                                     : launchesOf<Way, Transform::Dgt>(bits, jobs, allowsCluster);
}

} // namespace

std::vector<Launch> transformLaunches(Direction direction, Transform transform, unsigned bits,
                                      uint32_t jobs, const ClusterFilter &allowsCluster) {
  return direction == Direction::Forward
             ? launchesOf<Direction::Forward>(transform, bits, jobs, allowsCluster)
             : launchesOf<Direction::Inverse>(transform, bits, jobs, allowsCluster);
}

} // namespace ringsmith::cuda
