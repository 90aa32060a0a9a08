#include "runtime/backend/MakeBackend.h"

#include "runtime/cpu/CpuBackend.h"
#include "runtime/kernels/Memory.h"
#include "runtime/math/Error.h"

#ifdef RINGSMITH_CUDA
#include "runtime/cuda/CudaBackend.h"
#endif

namespace ringsmith {

#ifdef RINGSMITH_CUDA

static std::unique_ptr<Backend> makeCudaBackend(const Ring &ring, Row rows) {
  cuda::Limits limits;
  limits.clusterBlocks =
      numberFromEnvironment("RINGSMITH_CUDA_CLUSTER_LIMIT", limits.clusterBlocks);
  return cuda::makeBackend(ring, rows, limits);
}

bool cudaAvailable() { return cuda::available(); }

std::string cudaDeviceName() { return cuda::deviceName(); }

#else

[[noreturn]] static void refuseCuda() {
  throw Error(Error::Kind::Resource,
              "this build of Ringsmith has no CUDA back end: use the target 'cpu'");
}

static std::unique_ptr<Backend> makeCudaBackend(const Ring & /*ring*/, Row /*rows*/) {
  refuseCuda();
}

bool cudaAvailable() { return false; }

std::string cudaDeviceName() { refuseCuda(); }

#endif

std::unique_ptr<Backend> makeBackend(Target target, const Ring &ring, Row rows) {
  return target == Target::Cpu ? cpu::makeBackend(ring, rows, cpu::bestInstructionSet())
                               : makeCudaBackend(ring, rows);
}

} // namespace ringsmith
