// Whether there is a GPU, and which.

#include "runtime/api/Objects.h"
#include "runtime/backend/MakeBackend.h"

namespace ringsmith::api {

RINGSMITH_API int ringsmith_cuda_available(int64_t *available) {
  return guard([&] { *available = cudaAvailable() ? 1 : 0; });
}

/// Fails with the reason if there is no usable card.
RINGSMITH_API int ringsmith_cuda_device_name(const char **name) {
  return guard([&] { *name = returnText(cudaDeviceName()); });
}

} // namespace ringsmith::api
