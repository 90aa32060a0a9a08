#include "runtime/cuda/CudaBackend.h"
#include "runtime/math/Error.h"

namespace ringsmith::cuda {

std::unique_ptr<Backend> makeBackend(const Ring &, Row) {
  throw Error(Error::Kind::Resource, "no GPU is available");
}

bool available() { return false; }

} // namespace ringsmith::cuda
