// What the two GPU products share: memory, and the kernels of the CRT.

#pragma once

#include "runtime/bigint/Crt.h"
#include "runtime/cuda/Check.h"

namespace ringsmith::bigint {

template <typename T>
using CudaArray = std::unique_ptr<T[], cudaError_t (*)(void *)>;

template <typename T>
CudaArray<T> deviceArray(size_t count) {
  void *memory = nullptr;
  cuda::check(cudaMalloc(&memory, count * sizeof(T)));
  return {static_cast<T *>(memory), cudaFree};
}

template <typename T>
CudaArray<T> pinnedArray(size_t count) {
  void *memory = nullptr;
  cuda::check(cudaMallocHost(&memory, count * sizeof(T)));
  return {static_cast<T *>(memory), cudaFreeHost};
}

/// A queue of copies and kernels. It waits for them before it goes, so declare it after their
/// memory.
class Stream {
public:
  Stream() { cuda::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking)); }
  Stream(const Stream &) = delete;
  Stream &operator=(const Stream &) = delete;
  ~Stream() {
    cudaStreamSynchronize(stream);
    cudaStreamDestroy(stream);
  }

  void copy(uint64_t *to, const uint64_t *from, size_t count) const {
    cuda::check(cudaMemcpyAsync(to, from, count * sizeof(uint64_t), cudaMemcpyDefault, stream));
  }

  void zero(uint64_t *words, size_t count) const {
    cuda::check(cudaMemsetAsync(words, 0, count * sizeof(uint64_t), stream));
  }

  /// Runs `kernel(threads, arguments...)` on at least `threads` threads.
  template <typename Kernel, typename... Arguments>
  void launch(Kernel kernel, size_t threads, Arguments... arguments) const {
    constexpr unsigned blockSize = 128;
    kernel<<<ceilDiv(threads, blockSize), blockSize, 0, stream>>>(threads, arguments...);
    cuda::check(cudaGetLastError());
  }

  void wait() const { cuda::check(cudaStreamSynchronize(stream)); }

private:
  cudaStream_t stream = nullptr;
};

inline __device__ size_t threadNumber() { return size_t{blockIdx.x} * blockDim.x + threadIdx.x; }

/// rows[i][index] = [±numbers[index]]_{q_i}. Neighbouring threads share a number.
static __global__ void decomposeKernel(size_t threads, CrtView crt, Integers numbers, bool negate,
                                       uint32_t *rows, size_t stride) {
  if (threadNumber() >= threads)
    return;
  const size_t index = threadNumber() / crt.count, i = threadNumber() % crt.count;
  rows[i * stride + index] = crt.residue(numbers, index, i, negate);
}

/// results[index] = [the number whose residues are rows[.][index]]_M
template <typename Word>
__global__ void composeKernel(size_t threads, CrtView crt, Word *rows, size_t stride,
                              Results results) {
  if (const size_t index = threadNumber(); index < threads)
    crt.compose(rows + index, stride, results.words + index * results.width, results.width);
}

} // namespace ringsmith::bigint
