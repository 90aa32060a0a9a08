// Combine:  outputs[j] = sum_i matrix[j][i] * inputs[i]
// Convert:  the same on y_i = [inputs[i] * factors[i]]_{q_i} and v = round(sum_i y_i / q_i)
//
// The products run on the tensor cores, in bytes. With y_i = sum_b y_ib 2^8b, and m_ibc byte c of
// [matrix[j][i] * 2^8b]_{p_j}, an output is sum_c 2^8c sum_ib y_ib m_ibc. A word of y_i is thus
// four entries of the left matrix as it stands.
//
// A block keeps a slice of each column in shared memory. A warp holds the weights of one group of
// outputs, and passes over the slice in tiles of 32 words. Lane 4g + t sums words 4g to 4g + 3 of
// the tile for output t.

#include "runtime/cuda/Primitives.cuh"

#include <algorithm>

namespace ringsmith::cuda {
namespace {

constexpr uint32_t warps = 4;
constexpr uint32_t threads = 32 * warps;
constexpr uint32_t tileWords = 32;
constexpr unsigned leastSliceBits = 7;
/// Eight blocks of this size share a multiprocessor.
constexpr uint32_t sliceBytes = 26 << 10;
constexpr uint32_t plentyOfBlocks = 4096;
/// The columns of one instruction.
constexpr uint32_t stepColumns = 8;
/// With more steps, the sum for two bytes c would overflow a word.
constexpr uint32_t mostSteps = 8;
/// A matrix with more columns than that passes through two buffers of this many steps.
constexpr uint32_t batchSteps = 4;
constexpr uint32_t batchColumns = batchSteps * stepColumns;

/// The gap puts the four columns that a warp reads at once on distinct banks.
RINGSMITH_INLINE constexpr uint32_t pitchOf(unsigned sliceBits) { return (1 << sliceBits) + 8; }

RINGSMITH_INLINE uint32_t stepsOf(uint32_t columns) {
  return (columns + stepColumns - 1) / stepColumns;
}

/// sums += left * right, for 16 x 32 and 32 x 8 bytes spread over a warp.
RINGSMITH_DEVICE void multiplyBytes(Quad &sums, Quad left, Words<2> right) {
  asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32"
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+r"(sums.at[0]), "+r"(sums.at[1]), "+r"(sums.at[2]), "+r"(sums.at[3])
      : "r"(left.at[0]), "r"(left.at[1]), "r"(left.at[2]), "r"(left.at[3]), "r"(right.at[0]),
        "r"(right.at[1]));
}

/// A lane's part of up to `Steps` steps of a group's matrix.
template <uint32_t Steps>
struct Fragments {
  Quad weights[Steps];
  uint32_t steps;

  /// Adds the products with a tile. `y` is the lane's place in it.
  RINGSMITH_DEVICE void accumulate(const uint32_t *y, uint32_t pitch, Sum<uint32_t> *sums) const {
    // [pair of words][pair of bytes c]
    Quad bytes[2][2] = {};
    RINGSMITH_UNROLL
    for (uint32_t step = 0; step < Steps; ++step) {
      if (step != 0 && step >= steps)
        break;
      const Quad low = load(y + step * stepColumns * pitch);
      const Quad high = load(y + (step * stepColumns + 4) * pitch);
      const Quad w = weights[step];
      RINGSMITH_UNROLL
      for (uint32_t k = 0; k < 4; k += 2) {
        const Quad left{{low.at[k], low.at[k + 1], high.at[k], high.at[k + 1]}};
        multiplyBytes(bytes[k / 2][0], left, {{w.at[0], w.at[1]}});
        multiplyBytes(bytes[k / 2][1], left, {{w.at[2], w.at[3]}});
      }
    }
    RINGSMITH_UNROLL
    for (uint32_t k = 0; k < 8; ++k) {
      const uint32_t *pair = bytes[k / 4][k % 2].at + (k & 2);
      sums[k / 2].add(pair[0] + (pair[1] << 8), 1 << (k % 2 * 16));
    }
  }
};

/// Where a lane's sums go. For the store, lanes 8t to 8t + 7 take over output t, which memory
/// serves faster than four rows in each quarter of the warp.
struct Target {
  Modulus modulus;
  const uint32_t *addend;
  uint32_t addendScale;
  uint32_t *out;

  RINGSMITH_DEVICE void finish(uint32_t tile, Sum<uint32_t> *sums) const {
    if (addend != nullptr) {
      const Quad words = load(addend + tile);
      RINGSMITH_UNROLL
      for (uint32_t k = 0; k < 4; ++k)
        sums[k].add(words.at[k], addendScale);
    }
    uint32_t x[4];
    RINGSMITH_UNROLL
    for (uint32_t k = 0; k < 4; ++k)
      x[k] = __shfl_sync(~0U, reduce(sums[k], modulus), threadIdx.x % 8 * 4 + threadIdx.x % 32 / 8);
    // nvcc splits a plain store in four here.
    if (out != nullptr)
      __stwb(reinterpret_cast<uint4 *>(out + tile), {x[0], x[1], x[2], x[3]});
  }
};

class Slice {
public:
  RINGSMITH_DEVICE Slice(const Arguments &arguments, unsigned bits)
      : arguments(arguments),
        job(arguments.list<MatrixJob>(arguments.jobs)[blockIdx.x >> (arguments.bits - bits)]),
        start((blockIdx.x << bits) % (1 << arguments.bits)), words(1 << bits),
        pitch(pitchOf(bits)) {
    prefetch(arguments.list<Row>(job.inputs), job.inputCount);
    prefetch(arguments.list<Row>(job.outputs), job.outputCount);
    prefetch(arguments.list<Modulus>(job.moduli), job.outputCount);
    if (job.sources != none)
      prefetch(arguments.list<Source>(job.sources), job.inputCount);
    awaitPreviousKernel();
  }

  template <uint32_t Steps>
  RINGSMITH_DEVICE void multiplyResident() const {
    startGather(sharedWords(), 0, job.inputCount);
    awaitCopies();
    __syncthreads();
    if (job.sources != none) {
      for (uint32_t word = threadIdx.x; word < words; word += threads) {
        Sum<uint32_t> fractions;
        scale(sharedWords() + word, 0, job.columns(), fractions);
      }
      __syncthreads();
    }

    // Few groups are cut into parts, so that every warp has work.
    const uint32_t groups = job.groups();
    const unsigned partBits = groups >= 2 * warps || groups % 4 == 0 ? 0 : 1 + groups % 2;
    for (uint32_t item = threadIdx.x / 32; item < groups << partBits; item += warps) {
      const Fragments<Steps> fragments = fragmentsOf<Steps>(item >> partBits, 0);
      const Target target = targetOf(item >> partBits);
      const uint32_t first = (item * words >> partBits) & (words - 1);
#pragma unroll 1
      for (uint32_t tile = first; tile < first + (words >> partBits); tile += tileWords) {
        Sum<uint32_t> sums[4];
        fragments.accumulate(sharedWords() + laneOffset() + tile, pitch, sums);
        target.finish(tile, sums);
      }
    }
  }

  /// The columns are gathered again for each round of groups.
  RINGSMITH_DEVICE void multiplyInBatches() const {
    constexpr uint32_t tiles = threads / tileWords;
    const auto bufferOf = [&](uint32_t first) {
      return sharedWords() + first % (2 * batchColumns) * pitch;
    };
    for (uint32_t round = 0; round < job.groups(); round += warps) {
      const uint32_t group = minimum(round + threadIdx.x / 32, job.groups() - 1);
      const bool hasGroup = group == round + threadIdx.x / 32;
      Sum<uint32_t> sums[tiles][4];
      Sum<uint32_t> fractions;
      __syncthreads();
      startGather(bufferOf(0), 0, batchColumns);
      for (uint32_t first = 0; first < job.columns(); first += batchColumns) {
        const auto fragments = fragmentsOf<batchSteps>(group, first / stepColumns);
        awaitCopies();
        __syncthreads();
        startGather(bufferOf(first + batchColumns), first + batchColumns, batchColumns);
        if (job.sources != none) {
          scale(bufferOf(first) + threadIdx.x, first, batchColumns, fractions);
          __syncthreads();
        }
        RINGSMITH_UNROLL
        for (uint32_t k = 0; k < tiles; ++k)
          if (hasGroup)
            fragments.accumulate(bufferOf(first) + laneOffset() + k * tileWords, pitch, sums[k]);
      }
      const Target target = targetOf(group);
      RINGSMITH_UNROLL
      for (uint32_t k = 0; k < tiles; ++k)
        if (hasGroup)
          target.finish(k * tileWords, sums[k]);
    }
  }

private:
  RINGSMITH_DEVICE uint32_t laneOffset() const {
    return threadIdx.x % 4 * pitch + threadIdx.x % 32 / 4 * 4;
  }

  /// Starts copying up to `count` inputs. A warp reads the numbers of eight rows at a time.
  RINGSMITH_DEVICE void startGather(uint32_t *buffer, uint32_t first, uint32_t count) const {
    const uint32_t end = minimum(first + count, job.inputCount);
    for (uint32_t base = first + threadIdx.x / 32; base < end; base += 8 * warps) {
      const Row rows =
          arguments.list<Row>(job.inputs)[minimum(base + threadIdx.x % 8 * warps, end - 1)];
#pragma unroll 1
      for (uint32_t k = 0, i = base; k < 8 && i < end; ++k, i += warps) {
        const uint32_t *input = arguments.row(__shfl_sync(~0U, rows, k)) + start;
#pragma unroll 1
        for (uint32_t word = threadIdx.x % 32 * 4; word < words; word += 128)
          startCopy(buffer + (i - first) * pitch + word, input + word);
      }
    }
  }

  /// Turns one word of `count` columns into y_i, and v. `fractions` runs over all the inputs.
  RINGSMITH_DEVICE void scale(uint32_t *y, uint32_t first, uint32_t count,
                              Sum<uint32_t> &fractions) const {
    const uint32_t inputs = minimum(count, job.inputCount - first);
    const Source *sources = arguments.list<Source>(job.sources) + first;
#pragma unroll 4
    for (uint32_t i = 0; i < inputs; ++i, y += pitch) {
      const Source source = sources[i];
      *y = source.scaled(*y);
      fractions.add(source.fraction(*y), 1);
    }
    if (inputs < count)
      *y = roundFractions(fractions);
  }

  template <uint32_t Steps>
  RINGSMITH_DEVICE Fragments<Steps> fragmentsOf(uint32_t group, uint32_t firstStep) const {
    const uint32_t steps = stepsOf(job.columns());
    const Quad *weights =
        arguments.list<Quad>(job.weights) + (group * steps + firstStep) * 32 + threadIdx.x % 32;
    Fragments<Steps> fragments{{}, steps - firstStep};
    RINGSMITH_UNROLL
    for (uint32_t step = 0; step < Steps; ++step)
      if (step < fragments.steps)
        fragments.weights[step] = weights[32 * step];
    return fragments;
  }

  RINGSMITH_DEVICE Target targetOf(uint32_t group) const {
    const uint32_t lane = threadIdx.x % 32;
    const uint32_t summed = group * groupOutputs + lane % 4;
    const uint32_t stored = group * groupOutputs + lane / 8;
    Target target{arguments.list<Modulus>(job.moduli)[summed], nullptr, 0, nullptr};
    if (stored < job.outputCount)
      target.out = arguments.row(arguments.list<Row>(job.outputs)[stored]) + start + lane % 8 * 4;
    if (job.addends != none && summed < job.outputCount)
      if (const Addend addend = arguments.list<Addend>(job.addends)[summed]; addend.row != none) {
        target.addend = arguments.row(addend.row) + start + lane / 4 * 4;
        target.addendScale = target.modulus.montgomery(addend.scale);
      }
    return target;
  }

  const Arguments &arguments;
  MatrixJob job;
  /// Where the block's words begin in a row.
  uint32_t start;
  uint32_t words;
  uint32_t pitch;
};

template <uint32_t Steps>
__global__ void __launch_bounds__(threads, Steps == 2   ? 8
                                           : Steps == 4 ? 6
                                                        : 4) multiplyResident(Arguments arguments) {
  Slice(arguments, arguments.sliceBits).multiplyResident<Steps>();
}

__global__ void __launch_bounds__(threads, 5) multiplyInBatches(Arguments arguments) {
  Slice(arguments, leastSliceBits).multiplyInBatches();
}

} // namespace

Launch matrixLaunch(unsigned bits, uint32_t jobs, uint32_t columns) {
  const uint32_t steps = std::max(stepsOf(columns), 1U);
  const auto bytesOf = [&](unsigned sliceBits) -> uint32_t {
    return minimum(steps, mostSteps) * stepColumns * pitchOf(sliceBits) * sizeof(uint32_t);
  };
  static_assert(2 * batchSteps == mostSteps);
  if (steps > mostSteps)
    return {multiplyInBatches, 1U << (bits - leastSliceBits), threads, bytesOf(leastSliceBits)};

  // Longer slices spread the cost of reading the job, while the blocks still fill the card.
  unsigned sliceBits = leastSliceBits;
  while (bytesOf(sliceBits + 1) <= sliceBytes &&
         uint64_t{jobs} << bits >> sliceBits >= plentyOfBlocks)
    ++sliceBits;
  return {steps <= 2   ? multiplyResident<2>
          : steps <= 4 ? multiplyResident<4>
                       : multiplyResident<mostSteps>,
          1U << (bits - sliceBits), threads, bytesOf(sliceBits), sliceBits};
}

// In the right matrix, lane 4g + t holds columns t and t + 4 of the step, for output g / 2 and for
// the bytes c = g % 2 and g % 2 + 2.
std::vector<Weights> packWeights(std::span<const Weights> columns, const Modulus *moduli) {
  std::vector<Weights> lanes(size_t{stepsOf(columns.size())} * 32);
  for (size_t i = 0; i < columns.size(); ++i)
    for (uint32_t j = 0; j < groupOutputs && moduli[j].p != 0; ++j) {
      const Factor<> weight = moduli[j].factor(columns[i].of[j]);
      for (uint32_t b = 0; b < 4; ++b) {
        const uint32_t shifted = trim(multiply(1U << 8 * b, weight, moduli[j].p), moduli[j].p);
        for (uint32_t c = 0; c < 4; ++c)
          lanes[i / stepColumns * 32 + 4 * (2 * j + c % 2) + i % 4].of[c / 2 * 2 + i / 4 % 2] |=
              (shifted >> 8 * c & 255) << 8 * b;
      }
    }
  return lanes;
}

} // namespace ringsmith::cuda
