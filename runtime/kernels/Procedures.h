// The order in which steps run, given a schedule's calls and returns.

#pragma once

#include "runtime/kernels/Schedule.h"

#include <functional>

namespace ringsmith {

/// A *straight run*: as many kernel steps as follow one another with no call or return between.
using Run = std::span<const Step>;

/// Each straight run once, in the order of the steps.
std::vector<Run> straightRuns(std::span<const Step> steps);

/// The number of the step at which the schedule starts.
size_t entryOf(std::span<const Step> steps);

/// Calls `visit` for each straight run whenever it is due, and `pollInterrupt` before each round
/// of a call.
void followCalls(std::span<const Step> steps, const std::function<void(Run)> &visit);

} // namespace ringsmith
