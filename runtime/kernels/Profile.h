// With RINGSMITH_PROFILE=1, a schedule runs a step at a time, and its times go to standard error
// by kernel. With RINGSMITH_PROFILE=2, every step has a line too.

#pragma once

#include "runtime/kernels/Schedule.h"

#include <functional>

namespace ringsmith {

bool profiling();

/// Runs each step through `measure`, which returns its seconds, and prints the profile.
/// `schedule` has been through `prepareMatrices`, here and below.
void profile(const Schedule &schedule, uint32_t length,
             const std::function<double(const Step &)> &measure);

/// The rows that a step reads and writes, each as often as a job names it.
uint64_t rowsMoved(const Schedule &schedule, const Step &step);

double secondsOf(const std::function<void()> &work);

} // namespace ringsmith
