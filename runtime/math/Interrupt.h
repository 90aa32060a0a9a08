// Lets whoever hosts the runtime stop long work, as Ctrl-C does in Python.

#pragma once

#include <chrono>
#include <exception>

namespace ringsmith {

/// It is no `Error`, so that nothing takes it for a fault to report or to work around.
class Interrupted : public std::exception {
public:
  const char *what() const noexcept override { return "interrupted"; }
};

/// Too short for a person to notice, and long beside the 5 ms that Python may take to answer.
constexpr std::chrono::milliseconds interruptPeriod{100};

/// From now on each working thread asks `shouldStop` once a period. Call it before any work starts.
void setInterruptCheck(bool (*shouldStop)(), std::chrono::milliseconds period = interruptPeriod);

/// Throws `Interrupted` if the host wants this thread to stop. It mostly costs a look at the clock,
/// so call it between any two pieces of work of a microsecond or more.
///
/// The host may run any code meanwhile, the runtime's too. So never call it from a destructor, or
/// under a lock that this thread cannot take twice.
void pollInterrupt();

} // namespace ringsmith
