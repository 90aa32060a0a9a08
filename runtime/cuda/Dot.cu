// out[j] = sum_t scale_t * a_t(X^galois_t) * b_t[j], for one or two sums j
//
// A thread has four adjacent slots. It loads several terms before it uses one, to keep memory busy.
//
// Long sums are the rows of a matrix product, and share more operands than the cache holds. So the
// blocks take one slice of a whole *band* of jobs, and then the next.

#include "runtime/cuda/Automorphism.cuh"
#include "runtime/cuda/SharedTerms.h"
#include "runtime/kernels/Gaussian.h"

namespace ringsmith::cuda {
namespace {

constexpr uint32_t threads = 128;
constexpr unsigned leastSliceBits = 9;
constexpr unsigned mostSliceBits = 11;
constexpr uint32_t plentyOfBlocks = 8192;
/// Measured: bands gain nothing on shorter sums, and longer bands no more.
constexpr uint32_t longSum = 16;
constexpr unsigned bandBits = 7;

RINGSMITH_DEVICE Quad gather(const uint32_t *plane, uint32_t source, uint32_t galois) {
  return permute(load(plane + (source & ~3U)), source, galois);
}

/// The DGT's slots of a(X^galois) from k on.
RINGSMITH_DEVICE Gaussian<Quad> loadDgtSlots(const uint32_t *a, uint32_t k, uint32_t galois,
                                             Twiddles twiddles) {
  const uint32_t *im = a + twiddles.length() / 2;
  if (galois == 1)
    return {load(a + k), load(im + k)};
  const uint32_t plus = dgtSource(k, 1, galois, twiddles.bits);
  const uint32_t minus = dgtSource(k, -1, galois, twiddles.bits);
  const Gaussian<Quad> up{gather(a, plus, galois), gather(im, plus, galois)};
  const Gaussian<Quad> down{gather(a, minus, galois), gather(im, minus, galois)};
  Gaussian<Quad> slots;
  RINGSMITH_UNROLL
  for (uint32_t i = 0; i < 4; ++i) {
    const Gaussian<uint32_t> slot = joinSides<uint32_t>(
        {up.re.at[i], up.im.at[i]}, {down.re.at[i], down.im.at[i]}, galois, twiddles.constants());
    slots.re.at[i] = slot.re;
    slots.im.at[i] = slot.im;
  }
  return slots;
}

template <unsigned Planes>
RINGSMITH_DEVICE Gaussian<Quad> loadFactor(const Arguments &arguments, Row row, uint32_t k) {
  if (row == skipped || row == none) {
    const uint32_t value = row == none ? 1 : 0;
    return {{{value, value, value, value}}, {}};
  }
  const uint32_t *b = arguments.row(row) + k;
  return {load(b), Planes == 2 ? load(b + (1 << arguments.bits) / 2) : Quad{}};
}

/// `Batch` terms are loaded at a time.
template <unsigned Planes, unsigned Outputs, unsigned Batch>
RINGSMITH_DEVICE void sumSlots(const Arguments &arguments, const SharedDotJob &job, uint32_t k,
                               const Modulus &modulus) {
  const SharedTerm *terms = arguments.list<SharedTerm>(job.terms);
  const Twiddles twiddles = arguments.twiddlesOf(job.prime);
  const Prime p = modulus.p;
  Gaussian<Sum<uint32_t>> sums[Outputs][4];
  for (uint32_t first = 0; first < job.count; first += Batch) {
    Gaussian<Quad> a[Batch];
    Gaussian<Quad> b[Batch][Outputs];
    RINGSMITH_UNROLL
    for (uint32_t t = 0; t < Batch; ++t) {
      const bool exists = first + t < job.count;
      const SharedTerm term = terms[exists ? first + t : first];
      RINGSMITH_UNROLL
      for (uint32_t j = 0; j < Outputs; ++j)
        b[t][j] = loadFactor<Planes>(arguments, exists ? term.b[j] : skipped, k & term.masks[j]);
      const uint32_t *row = arguments.row(term.a);
      if (!exists)
        a[t] = {};
      else if constexpr (Planes == 1)
        a[t] = {load(row + (nttSource(k, term.galois, twiddles.bits) & ~3U)), {}};
      else
        a[t] = loadDgtSlots(row, k, term.galois, twiddles);
    }
    RINGSMITH_UNROLL
    for (uint32_t t = 0; t < Batch; ++t) {
      const SharedTerm &term = terms[minimum(first + t, job.count - 1)];
      const Factor<> scale = term.scale;
      if (Planes == 1 && term.galois != 1)
        a[t].re = permute(a[t].re, nttSource(k, term.galois, twiddles.bits), term.galois);
      if (scale.value != 1) {
        RINGSMITH_UNROLL
        for (uint32_t i = 0; i < 4; ++i) {
          a[t].re.at[i] = trim(multiply(a[t].re.at[i], scale, p), p);
          a[t].im.at[i] = trim(multiply(a[t].im.at[i], scale, p), p);
        }
      }
      RINGSMITH_UNROLL
      for (uint32_t i = 0; i < 4 * Outputs; ++i)
        addTerm<Planes, uint32_t>(sums[i / 4][i % 4], {a[t].re.at[i % 4], a[t].im.at[i % 4]}, true,
                                  {b[t][i / 4].re.at[i % 4], b[t][i / 4].im.at[i % 4]}, {1, 0},
                                  t == 0, p);
    }
  }

  RINGSMITH_UNROLL
  for (uint32_t j = 0; j < Outputs; ++j) {
    if (job.out[j] == none)
      continue;
    Gaussian<Quad> result;
    RINGSMITH_UNROLL
    for (uint32_t i = 0; i < 4; ++i) {
      result.re.at[i] = modulus.montgomery(reduce(sums[j][i].re, modulus));
      result.im.at[i] = modulus.montgomery(reduce(sums[j][i].im, modulus));
    }
    store(arguments.row(job.out[j]) + k, result.re);
    if constexpr (Planes == 2)
      store(arguments.row(job.out[j]) + twiddles.length() / 2 + k, result.im);
  }
}

/// `Resident` blocks should fit a multiprocessor, which sets their registers.
template <unsigned Planes, unsigned Outputs, unsigned Batch, unsigned Resident>
__global__ void __launch_bounds__(threads, Resident) dot(Arguments arguments) {
  const unsigned jobBits = arguments.bits - (Planes - 1) - arguments.sliceBits;
  const uint32_t first = blockIdx.x >> (jobBits + arguments.bandBits) << arguments.bandBits;
  const uint32_t band = minimum(1 << arguments.bandBits, (gridDim.x >> jobBits) - first);
  const uint32_t block = blockIdx.x - (first << jobBits);
  const SharedDotJob job = arguments.list<SharedDotJob>(arguments.jobs)[first + block % band];
  const uint32_t start = block / band << arguments.sliceBits;
  prefetch(arguments.list<SharedTerm>(job.terms), job.count);
  const Modulus modulus = arguments.twiddlesOf(job.prime).constants().modulus;
  awaitPreviousKernel();
#pragma unroll 1
  for (uint32_t k = 4 * threadIdx.x; k < 1 << arguments.sliceBits; k += 4 * threads)
    sumSlots<Planes, Outputs, Batch>(arguments, job, start + k, modulus);
}

} // namespace

Launch dotLaunch(Transform transform, unsigned bits, Sums sums) {
  const unsigned slotBits = transform == Transform::Ntt ? bits : bits - 1;
  // Longer slices spread the cost of reading the job, while the blocks still fill the card.
  unsigned sliceBits = leastSliceBits;
  while (sliceBits < minimum(slotBits, mostSliceBits) &&
         uint64_t{sums.jobs} << slotBits >> sliceBits >= plentyOfBlocks)
    ++sliceBits;
  const auto forNtt = sums.havePairs ? dot<1, 2, 2, 8> : dot<1, 1, 3, 8>;
  const auto forDgt = sums.havePairs ? dot<2, 2, 1, 5> : dot<2, 1, 2, 5>;
  return {transform == Transform::Ntt ? forNtt : forDgt,
          1U << (slotBits - sliceBits),
          threads,
          0,
          sliceBits,
          sums.meanTerms >= longSum ? bandBits : 0};
}

} // namespace ringsmith::cuda
