// The extents of an array.

#pragma once

#include <cstdint>
#include <vector>

namespace ringsmith {

using Shape = std::vector<int64_t>;

} // namespace ringsmith
