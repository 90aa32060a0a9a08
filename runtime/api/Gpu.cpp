// What `ringsmith doctor` says of the GPU.

#include "runtime/api/Objects.h"
#include "runtime/backend/MakeBackend.h"

namespace ringsmith::api {

/// Fails with the reason if there is no usable card.
RINGSMITH_API int ringsmith_cuda_device_name(const char **name) {
  return guard([&] { *name = returnText(cudaDeviceName()); });
}

} // namespace ringsmith::api
