// The entry to the CPU's kernels.

#pragma once

#include "runtime/cpu/CpuBackend.h"
#include "runtime/kernels/Cyclotomic.h"
#include "runtime/kernels/Twiddles.h"

namespace ringsmith::cpu {

/// What kernels know of their back end.
struct Context {
  uint32_t *arena;
  unsigned bits;
  Transform transform;
  std::vector<Twiddles> twiddles;
  CyclotomicFactors cyclotomic;

  uint32_t length() const { return 1U << bits; }
  uint32_t *row(Row position) const { return arena + (size_t{position} << bits); }
};

/// One job of a step, or for the pointwise kernels one of `parts` equal ranges of its rows.
struct Task {
  const Context &context;
  /// It has been through `prepareMatrices`.
  const Schedule &schedule;
  const Step &step;
  uint32_t job;
  uint32_t part;
  uint32_t parts;

  template <typename T>
  const T *list(Offset offset) const {
    return reinterpret_cast<const T *>(schedule.tables.data() + offset);
  }

  template <typename Job>
  const Job &as() const {
    return list<Job>(step.jobs)[job];
  }
};

using TaskRunner = void (*)(const Task &);

TaskRunner runnerFor(Kernel kernel, const Context &context, InstructionSet instructions);

} // namespace ringsmith::cpu
