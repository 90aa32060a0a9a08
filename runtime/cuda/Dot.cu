// out = sum_t scale_t * a_t(X^galois_t) * b_t
//
// A thread has four adjacent slots. It loads several terms before it uses one, to keep memory busy.

#include "runtime/cuda/Primitives.cuh"
#include "runtime/kernels/Gaussian.h"
#include "runtime/kernels/Slots.h"

namespace ringsmith::cuda {
namespace {

constexpr uint32_t threads = 128;
constexpr unsigned leastSliceBits = 9;
constexpr unsigned mostSliceBits = 11;
constexpr uint32_t plentyOfBlocks = 8192;

/// The slots of a(X^galois) from k on.
template <unsigned Planes>
RINGSMITH_DEVICE Gaussian<Quad> loadSlots(const uint32_t *a, uint32_t k, uint32_t galois,
                                          Twiddles twiddles) {
  const uint32_t *im = a + twiddles.length() / 2;
  if (galois == 1)
    return {load(a + k), Planes == 2 ? load(im + k) : Quad{}};

  Gaussian<Quad> slots{};
  RINGSMITH_UNROLL
  for (uint32_t i = 0; i < 4; ++i) {
    if constexpr (Planes == 1) {
      slots.re.at[i] = a[nttSource(k + i, galois, twiddles.bits)];
    } else {
      const uint32_t plus = dgtSource(k + i, 1, galois, twiddles.bits);
      const uint32_t minus = dgtSource(k + i, -1, galois, twiddles.bits);
      const Gaussian<uint32_t> slot = joinSides<uint32_t>(
          {a[plus], im[plus]}, {a[minus], im[minus]}, galois, twiddles.constants());
      slots.re.at[i] = slot.re;
      slots.im.at[i] = slot.im;
    }
  }
  return slots;
}

template <unsigned Planes>
RINGSMITH_DEVICE void sumSlots(const Arguments &arguments, const DotJob &job, uint32_t k,
                               const Modulus &modulus) {
  constexpr uint32_t batch = Planes == 1 ? 3 : 2;
  const Term *terms = arguments.list<Term>(job.terms);
  const Twiddles twiddles = arguments.twiddlesOf(job.prime);
  Gaussian<Sum<uint32_t>> sums[4];
  for (uint32_t first = 0; first < job.count; first += batch) {
    Term term[batch];
    Gaussian<Quad> a[batch];
    Gaussian<Quad> b[batch];
    RINGSMITH_UNROLL
    for (uint32_t t = 0; t < batch; ++t)
      term[t] = terms[minimum(first + t, job.count - 1)];
    RINGSMITH_UNROLL
    for (uint32_t t = 0; t < batch; ++t)
      if (first + t < job.count) {
        b[t] = term[t].b != none ? loadSlots<Planes>(arguments.row(term[t].b), k, 1, twiddles)
                                 : Gaussian<Quad>{};
        a[t] = loadSlots<Planes>(arguments.row(term[t].a), k, term[t].galois, twiddles);
      }
    RINGSMITH_UNROLL
    for (uint32_t t = 0; t < batch; ++t)
      if (first + t < job.count) {
        const Factor<> scale = modulus.factor(term[t].scale);
        RINGSMITH_UNROLL
        for (uint32_t i = 0; i < 4; ++i)
          addTerm<Planes, uint32_t>(sums[i], {a[t].re.at[i], a[t].im.at[i]}, term[t].b != none,
                                    {b[t].re.at[i], b[t].im.at[i]}, scale, t == 0, modulus.p);
      }
  }

  Gaussian<Quad> result;
  RINGSMITH_UNROLL
  for (uint32_t i = 0; i < 4; ++i) {
    result.re.at[i] = modulus.montgomery(reduce(sums[i].re, modulus));
    result.im.at[i] = modulus.montgomery(reduce(sums[i].im, modulus));
  }
  store(arguments.row(job.out) + k, result.re);
  if constexpr (Planes == 2)
    store(arguments.row(job.out) + twiddles.length() / 2 + k, result.im);
}

template <unsigned Planes>
__global__ void __launch_bounds__(threads, Planes == 1 ? 8 : 5) dot(Arguments arguments) {
  const unsigned jobBits = arguments.bits - (Planes - 1) - arguments.sliceBits;
  const DotJob job = arguments.list<DotJob>(arguments.jobs)[blockIdx.x >> jobBits];
  const uint32_t start = blockIdx.x % (1 << jobBits) << arguments.sliceBits;
  prefetch(arguments.list<Term>(job.terms), job.count);
  const Modulus modulus = arguments.twiddlesOf(job.prime).constants().modulus;
  awaitPreviousKernel();
#pragma unroll 1
  for (uint32_t k = 4 * threadIdx.x; k < 1 << arguments.sliceBits; k += 4 * threads)
    sumSlots<Planes>(arguments, job, start + k, modulus);
}

} // namespace

Launch dotLaunch(Transform transform, unsigned bits, uint32_t jobs) {
  const unsigned slotBits = transform == Transform::Ntt ? bits : bits - 1;
  // Longer slices spread the cost of reading the job, while the blocks still fill the card.
  unsigned sliceBits = leastSliceBits;
  while (sliceBits < minimum(slotBits, mostSliceBits) &&
         uint64_t{jobs} << slotBits >> sliceBits >= plentyOfBlocks)
    ++sliceBits;
  return {transform == Transform::Ntt ? dot<1> : dot<2>, 1U << (slotBits - sliceBits), threads, 0,
          sliceBits};
}

} // namespace ringsmith::cuda
