// Calls are not followed. At the end of a straight run, a row counts as needed if any run reads it
// before writing it, or if it is not temporary.

#include "runtime/cuda/Liveness.h"

#include "runtime/cuda/SharedTerms.h"
#include "runtime/kernels/Matrices.h"
#include "runtime/kernels/Procedures.h"

#include <algorithm>
#include <ranges>

namespace ringsmith::cuda {
namespace {

/// Turns the rows that are needed after a step into those that are needed before it. Its jobs are
/// independent, so they may come in any order.
void stepBack(const Schedule &schedule, const Step &step, std::vector<bool> &isNeeded) {
  const auto mark = [&](Row row, bool isRead) {
    if (row != none && row != skipped)
      isNeeded[row] = isRead;
  };
  const auto write = [&](Row row) { mark(row, false); };
  const auto read = [&](Row row) { mark(row, true); };
  switch (step.kernel) {
  case Kernel::Forward:
  case Kernel::Inverse:
    for (const TransformJob &job : schedule.list<TransformJob>(step.jobs, step.count)) {
      write(job.out);
      read(job.in);
      read(job.addend);
    }
    break;
  case Kernel::Dot:
    for (const SharedDotJob &job : schedule.list<SharedDotJob>(step.jobs, step.count)) {
      std::ranges::for_each(job.out, write);
      for (const SharedTerm &term : schedule.list<SharedTerm>(job.terms, job.count)) {
        read(term.a);
        std::ranges::for_each(term.b, read);
      }
    }
    break;
  case Kernel::Combine:
  case Kernel::Convert:
    for (const MatrixJob &job : schedule.list<MatrixJob>(step.jobs, step.count)) {
      std::ranges::for_each(schedule.list<Row>(job.outputs, job.outputCount), write);
      std::ranges::for_each(schedule.list<Row>(job.inputs, job.inputCount), read);
      if (job.addends != none)
        std::ranges::for_each(schedule.list<Addend>(job.addends, job.outputCount), read,
                              &Addend::row);
    }
    break;
  case Kernel::Reduce:
    for (const ReduceJob &job : schedule.list<ReduceJob>(step.jobs, step.count)) {
      write(job.out);
      read(job.in);
    }
    break;
  case Kernel::Call:
  case Kernel::Return:
    break;
  }
}

} // namespace

void forEachStepBackward(const Schedule &schedule, const std::vector<bool> &isTemporary,
                         const std::function<void(size_t, const std::vector<bool> &)> &visit) {
  const std::vector<Run> runs = straightRuns(schedule.steps);
  std::vector<bool> betweenRuns = isTemporary;
  betweenRuns.flip();
  for (const Run run : runs) {
    std::vector<bool> isNeeded = betweenRuns;
    for (const Step &step : std::views::reverse(run))
      stepBack(schedule, step, isNeeded);
    for (size_t row = 0; row < isNeeded.size(); ++row)
      betweenRuns[row] = betweenRuns[row] || isNeeded[row];
  }
  for (const Run run : runs) {
    std::vector<bool> isNeeded = betweenRuns;
    for (const Step &step : std::views::reverse(run)) {
      visit(&step - schedule.steps.data(), isNeeded);
      stepBack(schedule, step, isNeeded);
    }
  }
}

} // namespace ringsmith::cuda
