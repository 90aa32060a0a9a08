#include "runtime/cuda/Device.h"

#include "runtime/cuda/Kernels.h"

#include <pthread.h>

namespace ringsmith::cuda {
namespace {

bool forked = false;

struct Probe {
  cudaError_t status;
  Device device;
};

Probe probe() {
  pthread_atfork(nullptr, nullptr, [] { forked = true; });
  // Loading a kernel tries the driver, the card and this build's code for it.
  cudaFuncAttributes kernel{};
  cudaDeviceProp card{};
  cudaError_t status = cudaFuncGetAttributes(
      &kernel, reinterpret_cast<const void *>(dotLaunch(Transform::Ntt, 10, 1).kernel));
  if (status == cudaSuccess)
    status = cudaGetDeviceProperties(&card, 0);
  // Later cards allow other sizes of cluster, and take the plain path.
  const bool isHopper = card.major == 9 && kernel.ptxVersion >= 90;
  return {status,
          {isHopper ? Features::Hopper : Features::Ampere,
           static_cast<uint32_t>(card.sharedMemPerBlockOptin)}};
}

const Probe &probed() {
  static const Probe result = probe();
  return result;
}

} // namespace

bool isForked() { return forked; }

bool available() { return !forked && probed().status == cudaSuccess; }

const Device &device() {
  if (probed().status != cudaSuccess)
    throw Error(Error::Kind::Resource,
                std::string("the target 'cuda' needs an NVIDIA GPU from Ampere on, and a driver "
                            "for CUDA 13: ") +
                    cudaGetErrorString(probed().status));
  if (forked)
    throw Error(Error::Kind::Resource,
                "the GPU cannot be used after fork() in a process that had used it: start workers "
                "with the method 'spawn', or use the target 'cpu'");
  return probed().device;
}

uint64_t freeBytes() {
  device();
  size_t free = 0;
  size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  return free;
}

DeviceWords allocate(size_t words) {
  void *memory = nullptr;
  const size_t bytes = words * sizeof(uint32_t);
  const cudaError_t status = cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw Error(Error::Kind::Resource, "not enough memory: the GPU refused " +
                                           std::to_string(bytes) + " bytes, with " +
                                           std::to_string(freeBytes()) + " available");
  }
  check(status);
  return DeviceWords(static_cast<uint32_t *>(memory));
}

Stream makeStream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return Stream(stream);
}

Event makeEvent() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event));
  return Event(event);
}

} // namespace ringsmith::cuda
