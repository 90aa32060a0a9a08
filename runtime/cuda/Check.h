// Every call into CUDA goes through `check`.

#pragma once

#include "runtime/math/Error.h"

#include <cuda_runtime_api.h>

namespace ringsmith::cuda {

inline void check(cudaError_t status) {
  if (status == cudaSuccess)
    return;
  // Clears the error, or a later call on this thread would report it as its own.
  cudaGetLastError();
  throw Error(Error::Kind::Resource, std::string("the GPU failed: ") + cudaGetErrorString(status));
}

} // namespace ringsmith::cuda
