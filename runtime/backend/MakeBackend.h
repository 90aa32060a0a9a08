// Chooses between the back ends, so that nothing above knows whether this build has CUDA.

#pragma once

#include "runtime/kernels/Backend.h"

namespace ringsmith {

/// Makes a back end with an arena of `rows` rows, within RINGSMITH_MEMORY_LIMIT.
std::unique_ptr<Backend> makeBackend(Target target, const Ring &ring, Row rows);

/// Whether this build has the CUDA back end and this machine a GPU that runs it.
bool cudaAvailable();

/// The number and model of the card in use. Unless `cudaAvailable`, it throws the reason.
std::string cudaDeviceName();

} // namespace ringsmith
