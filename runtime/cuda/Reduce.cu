// out = in modulo Phi_m, by the passes that Cyclotomic.h describes.
//
// If 3 divides m, the factors go in pairs: (1 - X^3d) / (1 - X^d) = 1 + X^d + X^2d, for the
// divisors d of m / 3. That halves the passes, which are then of order two.
//
// A block has one row, whose series lies in shared memory if it fits, and else in the upper half of
// `out`. A pass at stride d has d independent chains. If those are few they are cut into segments,
// one for each thread, and a segment starts from what the ones before it leave.

#include "runtime/cuda/Primitives.cuh"

namespace ringsmith::cuda {
namespace {

constexpr uint32_t threads = 1024;
constexpr uint32_t scanWords = 4 * threads;

/// The last two terms of a chain: results in a division, and operands in a product.
using Carry = Words<2>;

/// Term i of a series is start[i * Step].
template <unsigned Order, int Step>
struct Series {
  uint32_t *start;
  int count;
  Prime p;

  template <bool Divides>
  RINGSMITH_DEVICE uint32_t next(uint32_t x, Carry carry) const {
    if constexpr (Order == 1)
      return Divides ? trim(x + carry.at[0], p) : subtract(x, carry.at[0], p);
    else if constexpr (Divides)
      return trim(subtract(x, carry.at[0] + carry.at[1], p.twice), p);
    else
      return normalize(x + carry.at[0] + carry.at[1], p);
  }

  /// Follows a chain from `first` to before `end`, and returns what it leaves.
  template <bool Divides, bool Stores = true>
  RINGSMITH_DEVICE Carry walk(int first, int end, int stride, Carry carry) const {
    uint32_t *term = start + first * Step;
    const auto take = [&] {
      const uint32_t x = *term;
      const uint32_t result = next<Divides>(x, carry);
      if constexpr (Stores)
        *term = result;
      carry = {{Divides ? result : x, carry.at[0]}};
      term += stride * Step;
    };
    int left = end - first;
#pragma unroll 1
    for (; left > 2 * stride; left -= 3 * stride) {
      take();
      take();
      take();
    }
    if (left > 0)
      take();
    if (left > stride)
      take();
    return carry;
  }

  /// The sum of the carries of the threads that are multiples of `stride` before this one.
  RINGSMITH_DEVICE Carry sumBefore(Carry own, uint32_t stride) const {
    Carry sum = own;
    for (uint32_t distance = stride, side = 0; distance < threads; distance *= 2, side ^= threads) {
      uint32_t *sums = sharedWords() + 2 * (side + threadIdx.x);
      store(sums, sum);
      __syncthreads();
      if (threadIdx.x >= distance) {
        const Carry other = load<2>(sums - 2 * distance);
        sum = {{trim(sum.at[0] + other.at[0], p), trim(sum.at[1] + other.at[1], p)}};
      }
    }
    return {{subtract(sum.at[0], own.at[0], p), subtract(sum.at[1], own.at[1], p)}};
  }

  /// Divides the series by the factor at `stride`, or multiplies it.
  template <bool Divides>
  RINGSMITH_DEVICE void pass(int stride) const {
    const int thread = static_cast<int>(threadIdx.x);
    if (2 * stride > threads) {
#pragma unroll 1
      for (int chain = thread; chain < minimum(stride, count - stride); chain += threads)
        walk<Divides>(chain, count, stride, {});
    } else {
      // A division's carry comes back to itself after three zeros, so over segments of 3k terms the
      // carries just add. An odd k spreads the segments over the banks.
      const int unit = threads / stride * stride * 3;
      const int span = ((count + unit - 1) / unit | 1) * 3 * stride;
      const int first = thread / stride * span + thread % stride;
      const int end = min(first + span, count);
      Carry carry{};
      if constexpr (Divides) {
        carry = sumBefore(walk<true, false>(first, end, stride, {}), stride);
      } else {
        if (first >= span && first < end)
          carry = {{start[(first - stride) * Step], start[(first - 2 * stride) * Step]}};
        __syncthreads();
      }
      walk<Divides>(first, end, stride, carry);
    }
    __syncthreads();
  }

  /// A reversed series is divided by Phi_m, and another is multiplied.
  RINGSMITH_DEVICE void apply(const CyclotomicFactors &factors) const {
    for (uint32_t f = 0; f < factors.count; ++f) {
      if (factors.inverted[f] != (Step < 0))
        pass<true>(factors.strides[f]);
      else
        pass<false>(factors.strides[f]);
    }
  }
};

template <unsigned Order, bool InShared>
__global__ void __launch_bounds__(threads, 1)
    reduceRow(const __grid_constant__ Arguments arguments) {
  const ReduceJob job = arguments.list<ReduceJob>(arguments.jobs)[blockIdx.x];
  const Prime p = arguments.twiddlesOf(job.prime).constants().modulus.p;
  const int degree = 1 << (arguments.bits - 1);
  const uint32_t *in = arguments.row(job.in);
  uint32_t *out = arguments.row(job.out);
  uint32_t *words = InShared ? sharedWords() + scanWords : out + degree;
  awaitPreviousKernel();

#pragma unroll 8
  for (int k = 4 * threadIdx.x; k < degree; k += 4 * threads)
    store(words + k, load(in + degree + k));
  __syncthreads();
  Series<Order, -1>{words + degree - 1, degree, p}.apply(arguments.cyclotomic);
  if (threadIdx.x == 0)
    prefetchWords(in, degree);
  Series<Order, 1>{words, degree, p}.apply(arguments.cyclotomic);

  for (int k = 4 * threadIdx.x; k < degree; k += 4 * threads) {
    Quad remainder = load(in + k);
    const Quad multiple = load(words + k);
    RINGSMITH_UNROLL
    for (uint32_t i = 0; i < 4; ++i)
      remainder.at[i] = subtract(remainder.at[i], multiple.at[i], p);
    store(out + k, remainder);
    store(out + degree + k, Quad{});
  }
}

bool hasPairs(const Ring &ring) { return ring.cyclotomic % 3 == 0; }

} // namespace

CyclotomicFactors reduceFactors(const Ring &ring) {
  return {hasPairs(ring) ? ring.cyclotomic / 3 : ring.cyclotomic, ring.degree};
}

Launch reduceLaunch(const Ring &ring, uint32_t sharedLimit) {
  const uint32_t bytes = (scanWords + ring.degree) * sizeof(uint32_t);
  if (bytes <= sharedLimit)
    return {hasPairs(ring) ? reduceRow<2, true> : reduceRow<1, true>, 1, threads, bytes};
  return {hasPairs(ring) ? reduceRow<2, false> : reduceRow<1, false>, 1, threads,
          scanWords * sizeof(uint32_t)};
}

} // namespace ringsmith::cuda
