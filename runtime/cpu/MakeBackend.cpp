#include "runtime/cpu/CpuBackend.h"
#include "runtime/cuda/CudaBackend.h"
#include "runtime/math/Error.h"

namespace ringsmith {

std::unique_ptr<Backend> makeBackend(Target target, const Ring &ring, Row rows) {
  if (target == Target::Cpu)
    return cpu::makeBackend(ring, rows, cpu::bestInstructionSet());
#ifdef RINGSMITH_CUDA
  return cuda::makeBackend(ring, rows);
#else
  throw Error(Error::Kind::Resource,
              "this build of Ringsmith has no CUDA back end: use the target 'cpu'");
#endif
}

bool cudaAvailable() {
#ifdef RINGSMITH_CUDA
  return cuda::available();
#else
  return false;
#endif
}

} // namespace ringsmith
