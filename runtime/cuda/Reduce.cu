// out = in modulo Phi_m, by the passes that Cyclotomic.h describes.
//
// A block has one row, whose series lies in shared memory if it fits, and else in the upper half of
// `out`. A pass at stride d has d independent chains. If those are few they are cut into segments,
// one for each thread, and a segment starts from what the ones before it leave.

#include "runtime/cuda/Primitives.cuh"

namespace ringsmith::cuda {
namespace {

constexpr uint32_t threads = 1024;

/// Term i of a series is start[i * step].
struct Series {
  uint32_t *start;
  int step;
  uint32_t count;
  Prime p;

  RINGSMITH_DEVICE uint32_t &operator[](uint32_t i) const {
    return start[static_cast<int>(i) * step];
  }

  /// Takes sums or differences along a chain, from `first` to before `end`, after `carry`.
  template <bool Sums>
  RINGSMITH_DEVICE void walk(uint32_t first, uint32_t end, uint32_t stride, uint32_t carry) const {
#pragma unroll 4
    for (uint32_t i = first; i < end; i += stride) {
      const uint32_t x = (*this)[i];
      const uint32_t result = Sums ? trim(carry + x, p) : subtract(x, carry, p);
      (*this)[i] = result;
      carry = Sums ? result : x;
    }
  }

  /// The sum of the segments before this thread's in its chain.
  RINGSMITH_DEVICE uint32_t sumBefore(uint32_t first, uint32_t end, uint32_t stride) const {
    uint32_t total = 0;
#pragma unroll 4
    for (uint32_t i = first; i < end; i += stride)
      total = trim(total + (*this)[i], p);

    uint32_t sum = total;
    for (uint32_t distance = stride, side = 0; distance < threads; distance *= 2, side ^= threads) {
      uint32_t *sums = sharedWords() + side;
      sums[threadIdx.x] = sum;
      __syncthreads();
      if (threadIdx.x >= distance)
        sum = trim(sum + sums[threadIdx.x - distance], p);
    }
    return subtract(sum, total, p);
  }

  /// Divides the series by 1 - X^stride, or multiplies it.
  template <bool Divides>
  RINGSMITH_DEVICE void pass(uint32_t stride) const {
    if (const uint32_t segments = threads / stride; segments <= 1) {
      for (uint32_t chain = threadIdx.x; chain < stride; chain += threads)
        walk<Divides>(chain, count, stride, 0);
    } else {
      // An odd number of terms spreads the segments over the banks.
      const uint32_t span = ((count + segments * stride - 1) / (segments * stride) | 1) * stride;
      const uint32_t first = threadIdx.x / stride * span + threadIdx.x % stride;
      const uint32_t end = minimum(first + span, count);
      uint32_t carry = 0;
      if constexpr (Divides) {
        carry = sumBefore(first, end, stride);
      } else {
        if (first >= stride && first < end)
          carry = (*this)[first - stride];
        __syncthreads();
      }
      walk<Divides>(first, end, stride, carry);
    }
    __syncthreads();
  }
};

template <bool InShared>
__global__ void __launch_bounds__(threads, 1)
    reduceRow(const __grid_constant__ Arguments arguments) {
  const ReduceJob job = arguments.list<ReduceJob>(arguments.jobs)[blockIdx.x];
  const Prime p = arguments.twiddlesOf(job.prime).constants().modulus.p;
  const uint32_t degree = 1 << (arguments.bits - 1);
  const uint32_t *in = arguments.row(job.in);
  uint32_t *out = arguments.row(job.out);
  uint32_t *words = InShared ? sharedWords() + 2 * threads : out + degree;
  awaitPreviousKernel();

#pragma unroll 8
  for (uint32_t k = 4 * threadIdx.x; k < degree; k += 4 * threads)
    store(words + k, load(in + degree + k));
  __syncthreads();

  const CyclotomicFactors &factors = arguments.cyclotomic;
  RINGSMITH_UNROLL
  for (int step = -1; step <= 1; step += 2) {
    const bool isQuotient = step < 0;
    const Series series{isQuotient ? words + degree - 1 : words, step, degree, p};
    for (uint32_t f = 0; f < factors.count; ++f) {
      if (factors.inverted[f] != isQuotient)
        series.pass<true>(factors.strides[f]);
      else
        series.pass<false>(factors.strides[f]);
    }
  }

  for (uint32_t k = 4 * threadIdx.x; k < degree; k += 4 * threads) {
    Quad remainder = load(in + k);
    const Quad multiple = load(words + k);
    RINGSMITH_UNROLL
    for (uint32_t i = 0; i < 4; ++i)
      remainder.at[i] = subtract(remainder.at[i], multiple.at[i], p);
    store(out + k, remainder);
    store(out + degree + k, Quad{});
  }
}

} // namespace

Launch reduceLaunch(unsigned bits, uint32_t sharedLimit) {
  constexpr uint32_t scanBytes = 2 * threads * sizeof(uint32_t);
  const uint32_t bytes = scanBytes + (sizeof(uint32_t) << (bits - 1));
  return bytes <= sharedLimit ? Launch{reduceRow<true>, 1, threads, bytes}
                              : Launch{reduceRow<false>, 1, threads, scanBytes};
}

} // namespace ringsmith::cuda
