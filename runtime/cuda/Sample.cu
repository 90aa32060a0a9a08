// Draws, as in Draw.h. A thread makes one block of ChaCha20's stream at a time, and a block of
// threads fills a slice of a row. For residues that is the whole row, since a word's place depends
// on how many were rejected before it.

#include "runtime/cuda/Check.h"
#include "runtime/cuda/Primitives.cuh"

namespace ringsmith::cuda {
namespace {

constexpr uint32_t threads = 512;
constexpr uint32_t warps = threads / 32;
constexpr uint32_t streamWords = 16;
/// The small integers that one thread makes.
constexpr uint32_t samples = streamWords / 2;

/// RFC 8439, section 2.1.
RINGSMITH_DEVICE void quarterRound(uint32_t &a, uint32_t &b, uint32_t &c, uint32_t &d) {
  const auto mix = [](uint32_t &sum, uint32_t term, uint32_t &other, unsigned turn) {
    sum += term;
    other ^= sum;
    other = other << turn | other >> (32 - turn);
  };
  mix(a, b, d, 16);
  mix(c, d, b, 12);
  mix(a, b, d, 8);
  mix(c, d, b, 7);
}

/// The original form, as libsodium has it: a counter and a nonce of 64 bits each.
RINGSMITH_DEVICE Words<streamWords> streamBlock(const uint32_t *key, uint32_t counter,
                                                uint32_t number, uint32_t position) {
  // The first four words are "expand 32-byte k".
  const Words<streamWords> start{{0x61707865, 0x3320646e, 0x79622d32, 0x6b206574, key[0], key[1],
                                  key[2], key[3], key[4], key[5], key[6], key[7], counter, 0,
                                  number, position}};
  Words<streamWords> block = start;
  uint32_t *x = block.at;
  for (int doubleRound = 0; doubleRound < 10; ++doubleRound) {
    RINGSMITH_UNROLL
    for (uint32_t i = 0; i < 4; ++i)
      quarterRound(x[i], x[4 + i], x[8 + i], x[12 + i]);
    RINGSMITH_UNROLL
    for (uint32_t i = 0; i < 4; ++i)
      quarterRound(x[i], x[4 + (i + 1) % 4], x[8 + (i + 2) % 4], x[12 + (i + 3) % 4]);
  }
  RINGSMITH_UNROLL
  for (uint32_t i = 0; i < streamWords; ++i)
    x[i] += start.at[i];
  return block;
}

/// The sum of `own` over the block's earlier threads, and over all.
RINGSMITH_DEVICE uint2 runningSums(uint32_t own) {
  __shared__ uint32_t byWarp[warps];
  uint32_t upToOwn = own;
  for (uint32_t distance = 1; distance < 32; distance *= 2)
    if (const uint32_t other = __shfl_up_sync(~0U, upToOwn, distance); threadIdx.x % 32 >= distance)
      upToOwn += other;
  if (threadIdx.x % 32 == 31)
    byWarp[threadIdx.x / 32] = upToOwn;
  __syncthreads();
  uint2 sums{upToOwn - own, 0};
  for (uint32_t warp = 0; warp < warps; ++warp) {
    sums.x += warp < threadIdx.x / 32 ? byWarp[warp] : 0;
    sums.y += byWarp[warp];
  }
  return sums;
}

/// The words that are kept close ranks in shared memory, and leave it in whole lines.
RINGSMITH_DEVICE void fillUniform(uint32_t *row, const DrawArguments &draw, uint32_t number,
                                  uint32_t position, uint32_t prime) {
  // The gaps keep the threads on distinct banks when nearly all words are kept.
  __shared__ uint32_t kept[threads * streamWords / 32 * 33];
  const uint32_t mask = ~0U >> __clz(prime);
  for (uint32_t filled = 0, counter = threadIdx.x; filled < draw.degree; counter += threads) {
    const Words<streamWords> block = streamBlock(draw.key, counter, number, position);
    uint32_t count = 0;
    RINGSMITH_UNROLL
    for (const uint32_t word : block.at)
      count += (word & mask) < prime ? 1 : 0;
    auto [place, total] = runningSums(count);
    RINGSMITH_UNROLL
    for (const uint32_t word : block.at)
      if ((word & mask) < prime) {
        kept[place + place / 32] = word & mask;
        ++place;
      }
    __syncthreads();
    for (uint32_t k = threadIdx.x; k < minimum(total, draw.degree - filled); k += threads)
      row[filled + k] = kept[k + k / 32];
    filled += total;
  }
}

RINGSMITH_DEVICE void fillSmall(uint32_t *row, const DrawArguments &draw, uint32_t number,
                                const Modulus &modulus) {
  const Factor<> weight = modulus.factor<uint32_t>(draw.weight == 0 ? 1 : draw.weight % modulus.p);
  const uint32_t counter = blockIdx.y * threads + threadIdx.x;
  if (counter * samples >= draw.degree)
    return;
  const Words<streamWords> block = streamBlock(draw.key, counter, number, 0);
  RINGSMITH_UNROLL
  for (uint32_t k = 0; k < samples; k += 4) {
    Quad words = draw.weight == 0 ? Quad{} : load(row + counter * samples + k);
    RINGSMITH_UNROLL
    for (uint32_t i = 0; i < 4; ++i) {
      const uint64_t bits = uint64_t{block.at[2 * (k + i) + 1]} << 32 | block.at[2 * (k + i)];
      words.at[i] = addSample(words.at[i], smallSample(draw.distribution, bits), weight, modulus.p);
    }
    store(row + counter * samples + k, words);
  }
}

__global__ void __launch_bounds__(threads, 2) sample(Arguments arguments, DrawArguments draw) {
  const uint32_t polynomial = blockIdx.x / draw.limbs, limb = blockIdx.x % draw.limbs;
  const uint32_t position = draw.primes[limb];
  const Modulus modulus = arguments.twiddlesOf(position).constants().modulus;
  uint32_t *row = arguments.row(draw.first + polynomial * draw.stride + limb);
  if (draw.distribution == Distribution::Uniform)
    fillUniform(row, draw, draw.firstNumber + polynomial, position, modulus.p);
  else
    fillSmall(row, draw, draw.firstNumber + polynomial, modulus);
  if (draw.weight == 0 && blockIdx.y == 0)
    for (uint32_t k = draw.degree + threadIdx.x; k < 1 << arguments.bits; k += threads)
      row[k] = 0;
}

} // namespace

void startDraw(Arguments arguments, DrawArguments draw, uint32_t count, cudaStream_t stream) {
  void *parameters[] = {&arguments, &draw};
  const uint32_t slices =
      draw.distribution == Distribution::Uniform ? 1 : (draw.degree - 1) / (threads * samples) + 1;
  check(cudaLaunchKernel(sample, dim3(count * draw.limbs, slices), threads, parameters, 0, stream));
}

} // namespace ringsmith::cuda
