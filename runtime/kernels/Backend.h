// What the CPU and the GPU both offer: an arena of rows, and schedules that run on it.

#pragma once

#include "runtime/kernels/Centring.h"
#include "runtime/kernels/Draw.h"

#include <functional>
#include <memory>
#include <span>
#include <string>

namespace ringsmith {

enum class Target : uint8_t { Cpu, Cuda };

/// The rows of a transfer: runs of `run` that start `stride` apart, or adjacent ones.
struct Rows {
  Rows(Row first) : first(first) {}
  Rows(Row first, Row run, Row stride, bool isPublic)
      : first(first), run(run), stride(stride), isPublic(isPublic) {}

  Row first, run = none, stride = 0;
  /// Whether `Backend::wipe` may leave copies of them on the host.
  bool isPublic = false;
};

/// Both targets give the same bits. A back end serves one thread at a time, and reports a failure
/// as an `Error` of kind `Resource`.
class Backend {
public:
  virtual ~Backend() = default;

  /// Copy whole rows. They return once `words` may be used again.
  virtual void upload(const Rows &rows, std::span<const uint32_t> words) = 0;
  virtual void download(const Rows &rows, std::span<uint32_t> words) = 0;

  /// Brings polynomials to the host as numbers.
  virtual Centred centre(const Centring &centring) = 0;

  /// Copies `count` rows from another back end of the same target and row length.
  virtual void copy(Row first, Backend &source, Row sourceFirst, Row count) = 0;

  /// The arena, one row after another. On the GPU this is a device pointer.
  virtual uint32_t *data() = 0;

  /// Zeroes rows that held secrets, and any copy that their transfers left on the host.
  virtual void wipe(Row first, Row count) = 0;

  /// Promises that these rows consist of aligned runs of 2^bits equal words, for good. Schedules
  /// that are prepared afterwards may then read less of them. Several threads may call this at
  /// once, for different rows.
  virtual void declareRuns(Row /*first*/, Row /*count*/, unsigned /*bits*/) {}

  /// Promises that nothing reads what a prepared schedule leaves in these rows. Schedules that are
  /// prepared afterwards may then skip writing them.
  virtual void declareTemporary(Row /*first*/, Row /*count*/) {}

  /// These two may return before their work ends, and any later call then waits for that. The
  /// schedule has no calls.
  virtual void sample(const Draw &draw) = 0;
  virtual void runOnce(const Schedule &schedule) { prepare(schedule)(); }

  /// Prepares a schedule. The result runs it and waits for its end, as often as it is called; it
  /// needs this back end, but not `schedule`, to outlive it. It may call `pollInterrupt`.
  virtual std::function<void()> prepare(const Schedule &schedule) = 0;
};

} // namespace ringsmith
