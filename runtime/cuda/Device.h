// The card, and owners for what CUDA allocates.
//
// A process uses one card: the one that is current on the thread that first asks for a GPU. CUDA
// sends a call to whichever card its thread has chosen since, so every call is in a `DeviceScope`.

#pragma once

#include "runtime/cuda/Check.h"
#include "runtime/cuda/CudaBackend.h"

#include <cuda.h>

#include <type_traits>

namespace ringsmith::cuda {

struct Device {
  std::string name;
  CUcontext context;
  Features features;
  /// The most shared memory that a block may have.
  uint32_t sharedBytes;
};

/// Starts CUDA if need be. Throws if there is no usable card, or if `isForked`.
const Device &device();

/// Whether this process was forked from one that had started CUDA, which does not survive that.
bool isForked();

/// While this lives, the thread's calls go to `device()`. Then the thread has its own card back.
class DeviceScope {
public:
  /// Throws as `device` does.
  DeviceScope();
  DeviceScope(const DeviceScope &) = delete;
  DeviceScope &operator=(const DeviceScope &) = delete;
  ~DeviceScope();

private:
  CUcontext callers;
};

template <auto Destroy>
struct Destroyer {
  template <typename Handle>
  void operator()(Handle handle) const {
    if (isForked())
      return;
    const DeviceScope scope;
    // A destructor cannot report a failure, and a lasting one shows in the next checked call.
    Destroy(handle);
  }
};

template <typename Handle, auto Destroy>
using Owner = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Destroy>>;

using DeviceWords = Owner<uint32_t *, cudaFree>;
using Stream = Owner<cudaStream_t, cudaStreamDestroy>;
using Event = Owner<cudaEvent_t, cudaEventDestroy>;

DeviceWords allocate(size_t words);
uint64_t freeBytes();
Stream makeStream();
Event makeEvent();

} // namespace ringsmith::cuda
