// Plans of format version 1, which are migrated as they are read.

#pragma once

#include "runtime/plan/Plan.h"

namespace ringsmith::version1 {

/// The plan is still to be given its steps, and to be checked.
Plan readPlan(std::span<const uint8_t> data);

} // namespace ringsmith::version1
