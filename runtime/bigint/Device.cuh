// What the two GPU products share: memory, and the kernels of the CRT.

#pragma once

#include "runtime/bigint/Crt.h"
#include "runtime/cuda/Transfers.h"

namespace ringsmith::bigint {

/// 64-bit words on the card.
class Buffer {
public:
  explicit Buffer(size_t count) : memory(cuda::allocate(2 * count)) {}

  uint64_t *get() const { return reinterpret_cast<uint64_t *>(memory.get()); }
  uint32_t *halves() const { return memory.get(); }

private:
  cuda::DeviceWords memory;
};

inline std::span<const uint32_t> halves(const uint64_t *words, size_t count) {
  return {reinterpret_cast<const uint32_t *>(words), 2 * count};
}

/// Copies and kernels, run in order.
class Queue {
public:
  /// These two serve ordinary memory, and return when the queue is empty.
  void upload(const Buffer &to, const uint64_t *from, size_t count) const {
    cuda::upload({to.halves()}, halves(from, count), stream.get());
  }

  void download(uint64_t *to, const Buffer &from, size_t count) const {
    cuda::download({reinterpret_cast<uint32_t *>(to), 2 * count}, {from.halves()}, stream.get());
  }

  /// Serves pinned memory, and returns at once.
  void copy(uint64_t *to, const uint64_t *from, size_t count) const {
    const cuda::DeviceScope scope;
    cuda::check(
        cudaMemcpyAsync(to, from, count * sizeof(uint64_t), cudaMemcpyDefault, stream.get()));
  }

  void zero(uint64_t *words, size_t count) const {
    const cuda::DeviceScope scope;
    cuda::check(cudaMemsetAsync(words, 0, count * sizeof(uint64_t), stream.get()));
  }

  /// Runs `kernel(threads, arguments...)` on at least `threads` threads.
  template <typename Kernel, typename... Arguments>
  void launch(Kernel kernel, size_t threads, Arguments... arguments) const {
    constexpr unsigned blockSize = 128;
    const cuda::DeviceScope scope;
    kernel<<<ceilDiv(threads, blockSize), blockSize, 0, stream.get()>>>(threads, arguments...);
    cuda::check(cudaGetLastError());
  }

  void wait() const {
    const cuda::DeviceScope scope;
    cuda::check(cudaStreamSynchronize(stream.get()));
  }

private:
  cuda::Stream stream = cuda::makeStream();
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
