// The true sizes of a program's files and memory, beside the user's limits and the data.

#pragma once

#include "dialects/rs/Rs.h"
#include "runtime/plan/Plan.h"

namespace ringsmith {

/// In bytes, for the usual request.
struct Sizes {
  /// `circuit` is the plan's, in rlwe ops.
  Sizes(rs::CircuitOp circuit, const Plan &plan);

  /// The largest ratio of a size to its limit, or 0 if there is none.
  double excess(rs::OptionsAttr options) const;

  int64_t request, response, keys, peak;
};

int64_t peakBytesOf(const Plan &plan);

/// `options`, with the limits that `sizes` are over scaled by `share`.
rs::OptionsAttr tightened(rs::OptionsAttr options, const Sizes &sizes, double share);

/// Reports the limits that the `least` sizes are over.
mlir::LogicalResult refuseLimits(rs::CircuitOp circuit, const Sizes &least);

/// Warns if the request and the response are large, and far larger than their data.
void warnIfWasteful(rs::CircuitOp circuit, const Manifest &manifest, const Sizes &sizes);

} // namespace ringsmith
