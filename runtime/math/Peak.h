// The largest magnitude of many secret values. Only the verdict on them all is branched on.

#pragma once

#include <algorithm>
#include <cmath>

namespace ringsmith {

class Peak {
public:
  void add(double value) {
    largest = std::max(largest, std::abs(value));
    // Zero unless a value is infinite or NaN.
    poison += value * 0;
  }
  double value() const { return largest + poison; }

private:
  double largest = 0;
  double poison = 0;
};

} // namespace ringsmith
