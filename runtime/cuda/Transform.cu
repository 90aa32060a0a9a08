#include "runtime/cuda/Transform.cuh"
#include "runtime/kernels/Memory.h"

namespace ringsmith::cuda {
namespace {

constexpr unsigned maximumBits = 17;

template <typename Row, unsigned Resident>
__global__ void __launch_bounds__(Row::threads, Resident / Row::threads)
    transformRows(Arguments arguments) {
  Row(arguments).transform();
}

template <Direction Way, Transform Kind, unsigned Bits, unsigned ShareBits, Part Rounds,
          unsigned Resident = 1024>
Launch launchOf() {
  using Row = RowTransform<Way, Kind, Bits, ShareBits, Rounds>;
  return {transformRows<Row, Resident>, Row::blocks, Row::threads, Row::sharedBytes,
          Row::isCluster};
}

template <Direction Way, Transform Kind, unsigned Bits = 10>
std::vector<Launch> launchesOf(unsigned bits, Features features) {
  if constexpr (Bits < maximumBits)
    if (bits > Bits)
      return launchesOf<Way, Kind, Bits + 1>(bits, features);

  if constexpr (Bits <= 12) {
    return {launchOf<Way, Kind, Bits, Bits, Part::Whole>()};
  } else {
    if constexpr (Bits < maximumBits)
      if (features == Features::Hopper) {
#ifdef VARIANTS
        if constexpr (Kind == Transform::Ntt || Bits == 16)
          switch (numberFromEnvironment("V", 0)) {
          case 1:
            return {launchOf<Way, Kind, Bits, 12, Part::Whole, 1536>()};
          case 2:
            return {launchOf<Way, Kind, Bits, 13, Part::Whole, 1024>()};
          case 3:
            return {launchOf<Way, Kind, Bits, 13, Part::Whole, 1536>()};
          case 4:
            return {launchOf<Way, Kind, Bits, 12, Part::WholeGlobal, 1536>()};
          case 5:
            return {launchOf<Way, Kind, Bits, (Bits < 14 ? Bits : 14), Part::Whole, 1024>()};
          case 7:
            return {launchOf<Way, Kind, Bits, 12, Part::WholeAsync, 1536>()};
          case 8:
            return {launchOf<Way, Kind, Bits, 12, Part::WholeAsync, 1024>()};
          case 9:
            if constexpr (Bits > 13)
              return {launchOf<Way, Kind, Bits, 13, Part::WholeAsync, 1536>()};
            else
              break;
          case 6: {
            const Launch top = launchOf<Way, Kind, Bits, 12, Part::Top, 1536>();
            const Launch lines = launchOf<Way, Kind, Bits, 12, Part::Lines, 1536>();
            return Way == Direction::Forward ? std::vector{top, lines} : std::vector{lines, top};
          }
          }
#endif
        return {launchOf<Way, Kind, Bits, 12, Part::Whole>()};
      }
    const Launch top = launchOf < Way, Kind, Bits, 12, Part::Top, Bits<maximumBits ? 1024 : 512>();
    const Launch lines = launchOf<Way, Kind, Bits, 12, Part::Lines>();
    return Way == Direction::Forward ? std::vector{top, lines} : std::vector{lines, top};
  }
}

template <Direction Way>
std::vector<Launch> launchesOf(Transform transform, unsigned bits, Features features) {
  return transform == Transform::Ntt ? launchesOf<Way, Transform::Ntt>(bits, features)
                                     : launchesOf<Way, Transform::Dgt>(bits, features);
}

} // namespace

std::vector<Launch> transformLaunches(Direction direction, Transform transform, unsigned bits,
                                      Features features) {
  return direction == Direction::Forward
             ? launchesOf<Direction::Forward>(transform, bits, features)
             : launchesOf<Direction::Inverse>(transform, bits, features);
}

} // namespace ringsmith::cuda
