// Steps through row-major arrays of any rank.

#pragma once

#include "runtime/math/Shape.h"

#include <algorithm>
#include <numeric>

namespace ringsmith::clear {

using Offsets = std::vector<int64_t>;

inline int64_t sizeOf(const Shape &shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies<>());
}

/// Row-major strides, with 0 for an axis of extent 1, so that it is broadcast.
inline Offsets stridesOf(const Shape &shape, int64_t width) {
  Offsets strides(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; width *= shape[axis])
    strides[axis] = shape[axis] == 1 ? 0 : width;
  return strides;
}

/// A nest of loops that steps through several arrays at once.
struct Loops {
  void add(int64_t extent, Offsets arrayStrides) {
    extents.push_back(extent);
    strides.push_back(std::move(arrayStrides));
  }

  /// Where `array` stands after `count` steps.
  int64_t offset(size_t array, int64_t count) const {
    int64_t offset = 0;
    for (size_t loop = extents.size(); loop-- > 0; count /= extents[loop])
      offset += count % extents[loop] * strides[loop][array];
    return offset;
  }

  /// Calls `body` with each array's offsets, for one block of steps after another.
  template <typename Body>
  void forBlocks(size_t arrays, const Body &body) const {
    constexpr int64_t blockSize = 64;
    std::vector<Offsets> block(arrays);
    Offsets index(extents.size());
    Offsets current(arrays);
    for (int64_t left = sizeOf(extents); left > 0; left -= blockSize) {
      for (Offsets &offsets : block)
        offsets.resize(std::min(left, blockSize));
      for (size_t step = 0; step < block[0].size(); ++step) {
        for (size_t array = 0; array < arrays; ++array)
          block[array][step] = current[array];
        for (size_t loop = extents.size(); loop-- > 0;) {
          const bool wraps = ++index[loop] == extents[loop];
          for (size_t array = 0; array < arrays; ++array)
            current[array] += strides[loop][array] * (wraps ? 1 - extents[loop] : 1);
          if (!wraps)
            break;
          index[loop] = 0;
        }
      }
      body(block);
    }
  }

  Shape extents;
  std::vector<Offsets> strides;
};

} // namespace ringsmith::clear
