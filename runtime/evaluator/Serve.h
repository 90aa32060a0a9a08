// The whole of a compiled program's executable. The generated source includes nothing else.

#pragma once

#include "runtime/kernels/Backend.h"
#include "runtime/kernels/Schedule.h"

#include <cstdint>
#include <span>

namespace ringsmith {

/// Evaluates the ciphertext files that the command line names, and returns the exit status.
/// `steps` and `plan` are the arguments of `readPlan`.
int serve(std::span<const Step> steps, std::span<const uint8_t> plan, Target target, int argc,
          char **argv);

} // namespace ringsmith
