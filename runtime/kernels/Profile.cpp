#include "runtime/kernels/Profile.h"

#include "runtime/kernels/Matrices.h"
#include "runtime/kernels/Memory.h"
#include "runtime/kernels/Procedures.h"

#include <array>
#include <chrono>
#include <cstdio>

namespace ringsmith {
namespace {

constexpr std::array kernelNames = {"forward", "inverse", "dot", "combine", "convert", "reduce"};

struct Tally {
  uint64_t steps = 0;
  uint64_t jobs = 0;
  uint64_t rows = 0;
  double seconds = 0;

  void add(const Tally &other) {
    steps += other.steps;
    jobs += other.jobs;
    rows += other.rows;
    seconds += other.seconds;
  }

  void print(const char *name, uint32_t length) const {
    const double bytes = static_cast<double>(rows) * length * sizeof(uint32_t);
    if (steps != 0)
      std::fprintf(stderr, "%-8s %8lu steps %10lu jobs %11lu rows %12.1f us %7.0f GB/s\n", name,
                   steps, jobs, rows, seconds * 1e6, bytes / seconds * 1e-9);
  }
};

uint64_t level() { return numberFromEnvironment("RINGSMITH_PROFILE", 0); }

} // namespace

bool profiling() { return level() != 0; }

void profile(const Schedule &schedule, uint32_t length,
             const std::function<double(const Step &)> &measure) {
  const bool listsSteps = level() > 1;
  std::array<Tally, kernelNames.size()> kernels;
  Tally total;
  std::fprintf(stderr, "profile of a schedule on rows of %u words\n", length);
  followCalls(schedule.steps, [&](Run run) {
    for (const Step &step : run) {
      const auto kernel = static_cast<size_t>(step.kernel);
      const Tally tally{1, step.count, rowsMoved(schedule, step), measure(step)};
      if (listsSteps)
        tally.print(kernelNames[kernel], length);
      kernels[kernel].add(tally);
      total.add(tally);
    }
  });
  if (listsSteps)
    std::fputs("by kernel:\n", stderr);
  for (size_t kernel = 0; kernel < kernels.size(); ++kernel)
    kernels[kernel].print(kernelNames[kernel], length);
  total.print("total", length);
}

uint64_t rowsMoved(const Schedule &schedule, const Step &step) {
  uint64_t rows = 0;
  switch (step.kernel) {
  case Kernel::Forward:
  case Kernel::Inverse:
    for (const TransformJob &job : schedule.list<TransformJob>(step.jobs, step.count))
      rows += job.addend == none ? 2 : 3;
    break;
  case Kernel::Dot:
    rows = step.count;
    for (const DotJob &job : schedule.list<DotJob>(step.jobs, step.count))
      for (const Term &term : schedule.list<Term>(job.terms, job.count))
        rows += term.b == none ? 1 : 2;
    break;
  case Kernel::Combine:
  case Kernel::Convert:
    for (const MatrixJob &job : schedule.list<MatrixJob>(step.jobs, step.count))
      rows += job.inputCount + job.outputCount * (job.addends == none ? 1 : 2);
    break;
  case Kernel::Reduce:
    rows = uint64_t{2} * step.count;
    break;
  case Kernel::Call:
  case Kernel::Return:
    break;
  }
  return rows;
}

double secondsOf(const std::function<void()> &work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

} // namespace ringsmith
