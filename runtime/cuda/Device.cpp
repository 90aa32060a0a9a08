#include "runtime/cuda/Device.h"

#include "runtime/cuda/Kernels.h"

#include <dlfcn.h>
#include <pthread.h>

#include <algorithm>

namespace ringsmith::cuda {
namespace {

/// CUDA numbers version 12.4 as 12040. A driver serves every toolkit of its major version, but
/// `Graph` makes calls that the first drivers for CUDA 12 lack. 12.4 is our oldest toolkit too.
constexpr int leastDriver = std::max(CUDART_VERSION / 1000 * 1000, 12040);

std::string versionName(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

/// A thread's current card is really a context, or none, and only the driver can put back either.
/// `cudaSetDevice(0)` would turn none into a new context, which takes memory on card 0.
///
/// These calls fail only once CUDA has shut down, and then so does every call that is checked.
class Contexts {
public:
  CUcontext current() const {
    CUcontext context = nullptr;
    get(&context);
    return context;
  }

  void select(CUcontext context) const { set(context); }

private:
  /// Linking the driver would keep us from loading on a machine without one.
  void *driver = dlopen("libcuda.so.1", RTLD_NOW);
  decltype(&cuCtxGetCurrent) get =
      reinterpret_cast<decltype(get)>(dlsym(driver, "cuCtxGetCurrent"));
  decltype(&cuCtxSetCurrent) set =
      reinterpret_cast<decltype(set)>(dlsym(driver, "cuCtxSetCurrent"));
};

/// Only for use after CUDA has found its driver.
const Contexts &contexts() {
  static const Contexts instance;
  return instance;
}

/// Makes card `number` current, and describes it.
cudaError_t open(int number, Device &device) {
  if (const cudaError_t status = cudaSetDevice(number); status != cudaSuccess)
    return status;
  // Loading a kernel tries this build's code for the card.
  const auto *anyKernel = reinterpret_cast<const void *>(dotLaunch(Transform::Ntt, 10, {}).kernel);
  cudaFuncAttributes kernel{};
  cudaDeviceProp card{};
  cudaError_t status = cudaFuncGetAttributes(&kernel, anyKernel);
  if (status == cudaSuccess)
    status = cudaGetDeviceProperties(&card, number);
  // The kernels with clusters are tuned for Hopper, so later cards take the plain path.
  const bool isHopper = card.major == 9 && kernel.ptxVersion >= 90;
  device = {"card " + std::to_string(number) + ", " + card.name, contexts().current(),
            isHopper ? Features::Hopper : Features::Ampere,
            static_cast<uint32_t>(card.sharedMemPerBlockOptin)};
  return status;
}

bool forked = false;

struct Probe {
  cudaError_t status = cudaSuccess;
  /// The latest CUDA that the driver serves, or 0 if there is no driver.
  int driver = 0;
  Device device{};
};

Probe probe() {
  pthread_atfork(nullptr, nullptr, [] { forked = true; });
  Probe result;
  int number = 0;
  cudaDriverGetVersion(&result.driver);
  result.status = cudaGetDevice(&number);
  if (result.status == cudaSuccess && result.driver < leastDriver)
    result.status = cudaErrorInsufficientDriver;
  if (result.status != cudaSuccess)
    return result;

  CUcontext callers = contexts().current();
  result.status = open(number, result.device);
  contexts().select(callers);
  return result;
}

const Probe &probed() {
  static const Probe result = probe();
  return result;
}

/// CUDA has the same words for an old driver and for none, so this adds which it is.
std::string reasonFor(const Probe &failed) {
  return "the target 'cuda' needs an NVIDIA GPU from Ampere on, and a driver for CUDA " +
         versionName(leastDriver) + " or later: " + cudaGetErrorString(failed.status) +
         (failed.driver == 0 ? " (no driver was found)"
                             : " (the driver is for CUDA " + versionName(failed.driver) + ")");
}

} // namespace

bool isForked() { return forked; }

bool available() { return !forked && probed().status == cudaSuccess; }

const Device &device() {
  if (probed().status != cudaSuccess)
    throw Error(Error::Kind::Resource, reasonFor(probed()));
  if (forked)
    throw Error(Error::Kind::Resource,
                "the GPU cannot be used after fork() in a process that had used it: start workers "
                "with the method 'spawn', or use the target 'cpu'");
  return probed().device;
}

std::string deviceName() { return device().name; }

DeviceScope::DeviceScope() {
  CUcontext ours = device().context;
  callers = contexts().current();
  contexts().select(ours);
}

DeviceScope::~DeviceScope() { contexts().select(callers); }

uint64_t freeBytes() {
  const DeviceScope scope;
  size_t free = 0;
  size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  return free;
}

DeviceWords allocate(size_t words) {
  const DeviceScope scope;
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
  const DeviceScope scope;
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return Stream(stream);
}

Event makeEvent() {
  const DeviceScope scope;
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event));
  return Event(event);
}

} // namespace ringsmith::cuda
