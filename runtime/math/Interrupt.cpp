#include "runtime/math/Interrupt.h"

#include <ctime>

namespace ringsmith {
namespace {

bool (*check)() = nullptr;
std::chrono::milliseconds checkPeriod;

/// Right to a few milliseconds, and never a system call.
std::chrono::nanoseconds coarseTime() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

} // namespace

void setInterruptCheck(bool (*shouldStop)(), std::chrono::milliseconds period) {
  check = shouldStop;
  checkPeriod = period;
}

void pollInterrupt() {
  if (check == nullptr)
    return;
  thread_local std::chrono::nanoseconds lastCheck{};
  const std::chrono::nanoseconds now = coarseTime();
  if (now - lastCheck < checkPeriod)
    return;
  lastCheck = now;
  if (check())
    throw Interrupted();
}

} // namespace ringsmith
