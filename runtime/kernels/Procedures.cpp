#include "runtime/kernels/Procedures.h"

#include "runtime/math/Interrupt.h"

#include <algorithm>

namespace ringsmith {
namespace {

bool isJump(const Step &step) {
  return step.kernel == Kernel::Call || step.kernel == Kernel::Return;
}

Run runFrom(std::span<const Step> steps, size_t first) {
  const std::span<const Step> rest = steps.subspan(first);
  return {rest.begin(), std::ranges::find_if(rest, isJump)};
}

void follow(std::span<const Step> steps, size_t next, const std::function<void(Run)> &visit) {
  while (next < steps.size() && steps[next].kernel != Kernel::Return) {
    if (const Step &call = steps[next]; call.kernel == Kernel::Call) {
      for (uint32_t round = 0; round < call.count; ++round) {
        pollInterrupt();
        follow(steps, call.jobs, visit);
      }
      ++next;
    } else {
      const Run run = runFrom(steps, next);
      visit(run);
      next += run.size();
    }
  }
}

} // namespace

std::vector<Run> straightRuns(std::span<const Step> steps) {
  std::vector<Run> runs;
  for (size_t first = 0; first < steps.size(); ++first)
    if (!isJump(steps[first]) && (first == 0 || isJump(steps[first - 1])))
      runs.push_back(runFrom(steps, first));
  return runs;
}

size_t entryOf(std::span<const Step> steps) {
  size_t entry = steps.size();
  while (entry > 0 && steps[entry - 1].kernel != Kernel::Return)
    --entry;
  return entry;
}

void followCalls(std::span<const Step> steps, const std::function<void(Run)> &visit) {
  follow(steps, entryOf(steps), visit);
}

} // namespace ringsmith
