// The CUDA back end, for rows of 2^10 to 2^17 words on cards from sm_80 up.

#pragma once

#include "runtime/kernels/Backend.h"

namespace ringsmith::cuda {

std::unique_ptr<Backend> makeBackend(const Ring &ring, Row rows);

bool available();

} // namespace ringsmith::cuda
