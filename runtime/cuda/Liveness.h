// Which rows are still to be read, after each step of a schedule.

#pragma once

#include "runtime/kernels/Schedule.h"

#include <functional>

namespace ringsmith::cuda {

/// Calls `visit(number, isNeeded)` for each kernel step. `isNeeded[row]` is false only if nothing
/// reads what the row holds after that step. `isTemporary` is as in `Backend::declareTemporary`.
/// The schedule has been through `prepareMatrices` and `shareTerms`.
void forEachStepBackward(const Schedule &schedule, const std::vector<bool> &isTemporary,
                         const std::function<void(size_t, const std::vector<bool> &)> &visit);

} // namespace ringsmith::cuda
