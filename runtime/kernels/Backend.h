// What the CPU and the GPU both offer: an arena of rows, and schedules that run on it.

#pragma once

#include "runtime/kernels/Ring.h"
#include "runtime/kernels/Schedule.h"

#include <functional>
#include <memory>
#include <span>
#include <string>

namespace ringsmith {

enum class Target : uint8_t { Cpu, Cuda };

/// Both targets give the same bits. A back end serves one thread at a time, and reports a failure
/// as an `Error` of kind `Resource`.
class Backend {
public:
  virtual ~Backend() = default;

  /// Copy whole rows, from `first` on. They return once `words` may be used again.
  virtual void upload(Row first, std::span<const uint32_t> words) = 0;
  virtual void download(Row first, std::span<uint32_t> words) = 0;

  /// Copies `count` rows from another back end of the same target and row length.
  virtual void copy(Row first, Backend &source, Row sourceFirst, Row count) = 0;

  /// The arena, one row after another. On the GPU this is a device pointer.
  virtual uint32_t *data() = 0;

  /// Zeroes rows that held secrets, and any copy that their transfers left on the host.
  virtual void wipe(Row first, Row count) = 0;

  /// Prepares a schedule. The result runs it and waits for its end, as often as it is called; it
  /// needs this back end, but not `schedule`, to outlive it. It may call `pollInterrupt`.
  virtual std::function<void()> prepare(const Schedule &schedule) = 0;
};

} // namespace ringsmith
