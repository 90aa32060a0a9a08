// Accounts for the bytes of all live arenas, so that too large a one is refused before it is used.

#pragma once

#include "runtime/kernels/Backend.h"

namespace ringsmith {

/// Bytes of a target's memory, held against RINGSMITH_MEMORY_LIMIT for as long as this lives.
class Reservation {
public:
  /// `available` is what the machine or the card can still give.
  Reservation(Target target, uint64_t bytes, uint64_t available);
  Reservation(const Reservation &) = delete;
  Reservation &operator=(const Reservation &) = delete;
  ~Reservation();

  uint64_t size() const { return bytes; }

private:
  Target target;
  uint64_t bytes;
};

/// The bytes of a target that RINGSMITH_MEMORY_LIMIT leaves beside the live reservations.
uint64_t memoryAllowance(Target target);

/// The bytes that a new arena may take on this machine, within the limit of its container.
uint64_t availableHostMemory();

/// The positive whole number in an environment variable, or `fallback` if that is unset or empty.
uint64_t numberFromEnvironment(const char *name, uint64_t fallback);

} // namespace ringsmith
