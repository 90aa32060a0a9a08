// Combine:  outputs[j] = sum_i matrix[j][i] * inputs[i]
// Convert:  the same on y_i = [inputs[i] * factors[i]]_{q_i} and v = round(sum_i y_i / q_i)
//
// The products run on the tensor cores, in bytes. With y_i = sum_b y_ib 2^8b, and m_ibc byte c of
// [matrix[j][i] * 2^8b]_{p_j}, an output is sum_c 2^8c sum_ib m_ibc y_ib. A word of y_i is thus
// four entries of the right matrix as it stands.
//
// One instruction takes a *step* of eight columns, and a *group* of eight outputs. A warp has a
// *tile* of 32 words of every row. Lane 4g + t holds words 2g, 2g + 1, 16 + 2g and 17 + 2g of a
// step's columns t and t + 4. It gets words 4t to 4t + 3 and 16 + 4t to 19 + 4t of output g.
//
// A narrow matrix keeps its columns in registers, and passes over its groups. A wide one keeps two
// groups there, and its columns stream through shared memory.

#include "runtime/cuda/Primitives.cuh"

namespace ringsmith::cuda {
namespace {

constexpr uint32_t tileWords = 32;
constexpr uint32_t stepColumns = 8;
constexpr uint32_t stepOutputs = 8;
/// The weights of a step and a group: two left matrices, of a `Quad` a lane.
constexpr uint32_t stepQuads = 64;
/// With more steps, the sum for two bytes c would overflow a word.
constexpr uint32_t mostSteps = 8;
/// A narrow matrix has at most so many steps, and a wide one is taken so many at a time.
constexpr uint32_t batchSteps = 4;
/// A block has 2^bits threads, and takes as many words of each row.
constexpr unsigned narrowBits = 8, wideBits = 7;

RINGSMITH_INLINE uint32_t stepsOf(uint32_t columns) {
  return columns == 0 ? 1 : (columns + stepColumns - 1) / stepColumns;
}

RINGSMITH_INLINE uint32_t groupsOf(uint32_t outputs) {
  return (outputs + stepOutputs - 1) / stepOutputs;
}

RINGSMITH_DEVICE uint32_t g() { return threadIdx.x % 32 / 4; }
RINGSMITH_DEVICE uint32_t t() { return threadIdx.x % 4; }

/// sums += left * right, for 16 x 32 and 32 x 8 bytes spread over a warp.
RINGSMITH_DEVICE void multiplyBytes(Quad &sums, Quad left, Words<2> right) {
  asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32"
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+r"(sums.at[0]), "+r"(sums.at[1]), "+r"(sums.at[2]), "+r"(sums.at[3])
      : "r"(left.at[0]), "r"(left.at[1]), "r"(left.at[2]), "r"(left.at[3]), "r"(right.at[0]),
        "r"(right.at[1]));
}

/// Montgomery's reduction by 2^16: (low + 2^16 high) / 2^16 modulo p, in [0, p). The sum of 256
/// products of a byte and a residue is under 2^16 p, as that needs.
RINGSMITH_DEVICE uint32_t reduceHalves(uint32_t low, uint32_t high, uint32_t p, uint32_t inverse) {
  return subtract(high + (low >> 16), mulHigh(low * (inverse << 16), p), p);
}

/// A lane's part of a step's columns.
struct Columns {
  Quad y[2] = {};

  template <auto Load>
  RINGSMITH_DEVICE void set(uint32_t k, const uint32_t *tile) {
    const Words<2> low = Load(tile + 2 * g()), high = Load(tile + tileWords / 2 + 2 * g());
    y[k] = {{low.at[0], low.at[1], high.at[0], high.at[1]}};
  }
};

/// A lane's words of its output.
struct Results {
  Quad fours[2] = {};

  RINGSMITH_DEVICE uint32_t &operator[](uint32_t k) { return fours[k / 4].at[k % 4]; }
};

/// A lane's part of a group's sums, over at most `mostSteps`.
struct ByteSums {
  /// [word of the lane's four][pair of bytes c]
  Quad bytes[4][2] = {};

  RINGSMITH_DEVICE void add(const Quad *weights, const Columns &columns) {
    RINGSMITH_UNROLL
    for (uint32_t pair = 0; pair < 2; ++pair) {
      const Quad left = weights[32 * pair + threadIdx.x % 32];
      RINGSMITH_UNROLL
      for (uint32_t i = 0; i < 4; ++i)
        multiplyBytes(bytes[i][pair], left, {{columns.y[0].at[i], columns.y[1].at[i]}});
    }
  }

  /// Word k of the `Results`.
  RINGSMITH_DEVICE uint32_t residue(uint32_t k, const Modulus &modulus) const {
    const Quad *pairs = bytes[k / 4 * 2 + k % 2];
    const auto half = [side = k / 2 % 2](Quad sums) {
      return sums.at[side] + (sums.at[2 + side] << 8);
    };
    return reduceHalves(half(pairs[0]), half(pairs[1]), modulus.p, modulus.inverse);
  }
};

/// A block's words of a job.
struct Slice {
  RINGSMITH_DEVICE Slice(const Arguments &arguments, unsigned bits)
      : arguments(arguments),
        job(arguments.list<MatrixJob>(arguments.jobs)[blockIdx.x >> (arguments.bits - bits)]),
        start((blockIdx.x << bits) % (1 << arguments.bits)), steps(stepsOf(job.columns())),
        groups(groupsOf(job.outputCount)) {
    prefetch(arguments.list<Row>(job.inputs), job.inputCount);
    prefetch(arguments.list<Row>(job.outputs), job.outputCount);
    prefetch(arguments.list<Modulus>(job.moduli), job.outputCount);
    if (job.sources != none)
      prefetch(arguments.list<Source>(job.sources), job.inputCount);
  }

  RINGSMITH_DEVICE Row inputOf(uint32_t column) const {
    return column < job.inputCount ? arguments.list<Row>(job.inputs)[column] : none;
  }

  RINGSMITH_DEVICE uint32_t *tileOf(Row row) const {
    return arguments.row(row) + (start + threadIdx.x / 32 * tileWords);
  }

  RINGSMITH_DEVICE const Quad *weightsOf(uint32_t group, uint32_t step) const {
    return arguments.list<Quad>(job.weights) + (group * steps + step) * stepQuads;
  }

  RINGSMITH_DEVICE const Modulus &modulusOf(uint32_t group) const {
    return arguments.list<Modulus>(
        job.moduli)[minimum(group * stepOutputs + g(), job.outputCount - 1)];
  }

  RINGSMITH_DEVICE Row outputOf(uint32_t group) const {
    return arguments.list<Row>(
        job.outputs)[minimum(group * stepOutputs + g(), job.outputCount - 1)];
  }

  /// Turns a conversion's columns into y_i, and v. `fractions` runs over the steps, in order.
  RINGSMITH_DEVICE void scale(Columns &columns, uint32_t step, Sum<uint32_t> *fractions) const {
    if (job.sources == none)
      return;
    const uint32_t first = step * stepColumns + t();
    RINGSMITH_UNROLL
    for (uint32_t k = 0; k < 2; ++k) {
      const Source source = first + 4 * k < job.inputCount
                                ? arguments.list<Source>(job.sources)[first + 4 * k]
                                : Source{};
      RINGSMITH_UNROLL
      for (uint32_t i = 0; i < 4; ++i) {
        uint32_t &y = columns.y[k].at[i];
        y = source.scaled(y);
        fractions[i].total += source.fraction(y);
      }
    }
    if (step + 1 != steps)
      return;
    RINGSMITH_UNROLL
    for (uint32_t i = 0; i < 4; ++i) {
      fractions[i].total += __shfl_xor_sync(~0U, fractions[i].total, 1);
      fractions[i].total += __shfl_xor_sync(~0U, fractions[i].total, 2);
      RINGSMITH_UNROLL
      for (uint32_t k = 0; k < 2; ++k)
        if (first + 4 * k == job.inputCount)
          columns.y[k].at[i] = roundFractions(fractions[i]);
    }
  }

  /// Adds any addend, and stores.
  RINGSMITH_DEVICE void finish(uint32_t group, Row out, Results results) const {
    const uint32_t output = group * stepOutputs + g();
    if (output >= job.outputCount)
      return;
    const auto placeIn = [&](Row row, uint32_t k) {
      return tileOf(row) + 4 * t() + k * tileWords / 2;
    };
    if (job.addends != none)
      if (const Addend addend = arguments.list<Addend>(job.addends)[output]; addend.row != none) {
        const Modulus modulus = modulusOf(group);
        const Factor<> scale = modulus.factor(addend.scale);
        Results words{{load(placeIn(addend.row, 0)), load(placeIn(addend.row, 1))}};
        RINGSMITH_UNROLL
        for (uint32_t k = 0; k < 8; ++k)
          results[k] = normalize(results[k] + multiply(words[k], scale, modulus.p), modulus.p);
      }
    RINGSMITH_UNROLL
    for (uint32_t k = 0; k < 2; ++k) {
      const uint32_t *x = results.fours[k].at;
      // nvcc splits a plain store in four here.
      __stwb(reinterpret_cast<uint4 *>(placeIn(out, k)), {x[0], x[1], x[2], x[3]});
    }
  }

  const Arguments &arguments;
  MatrixJob job;
  /// Where the block's words begin in a row.
  uint32_t start;
  uint32_t steps, groups;
};

/// `Resident` blocks should fit a multiprocessor, which sets their registers.
template <uint32_t Steps, unsigned Resident>
__global__ void __launch_bounds__(1 << narrowBits, Resident) multiplyNarrow(Arguments arguments) {
  const Slice slice(arguments, narrowBits);
  prefetch(slice.weightsOf(0, 0), slice.groups * slice.steps * stepQuads);
  // A column that is no input has weights of 0, and reads the last: a branch would make each load
  // wait for the one before it.
  Row inputs[2 * Steps];
  RINGSMITH_UNROLL
  for (uint32_t k = 0; k < 2 * Steps; ++k)
    inputs[k] = slice.inputOf(minimum(4 * k + t(), slice.job.inputCount - 1));
  awaitPreviousKernel();

  Columns columns[Steps];
  RINGSMITH_UNROLL
  for (uint32_t k = 0; k < 2 * Steps; ++k)
    columns[k / 2].template set<loadOnce<2>>(k % 2,
                                             slice.tileOf(inputs[k] == none ? 0 : inputs[k]));
  Sum<uint32_t> fractions[4];
  RINGSMITH_UNROLL
  for (uint32_t step = 0; step < Steps; ++step)
    if (step < slice.steps)
      slice.scale(columns[step], step, fractions);

#pragma unroll 1
  for (uint32_t group = 0; group < slice.groups; ++group) {
    const Modulus modulus = slice.modulusOf(group);
    const Row out = slice.outputOf(group);
    ByteSums sums;
    RINGSMITH_UNROLL
    for (uint32_t step = 0; step < Steps; ++step)
      if (step == 0 || step < slice.steps)
        sums.add(slice.weightsOf(group, step), columns[step]);
    Results results;
    RINGSMITH_UNROLL
    for (uint32_t k = 0; k < 8; ++k)
      results[k] = sums.residue(k, modulus);
    slice.finish(group, out, results);
  }
}

/// Some steps of a wide matrix in shared memory: their columns, and their weights for two groups.
struct Batch {
  static constexpr uint32_t groups = 2, warps = (1 << wideBits) / 32;

  /// The gap puts the four columns that half a warp reads at once on distinct banks. One that is no
  /// input may hold anything, since its weights are 0.
  uint32_t columns[batchSteps * stepColumns][(1 << wideBits) + 8];
  Quad weights[batchSteps][groups][stepQuads];

  RINGSMITH_DEVICE void startFilling(const Slice &slice, uint32_t firstGroup, uint32_t firstStep) {
    constexpr uint32_t share = batchSteps * stepColumns / warps;
    const uint32_t lane = threadIdx.x % 32, first = threadIdx.x / 32 * share;
    const Row inputs = slice.inputOf(firstStep * stepColumns + first + lane % share);
    RINGSMITH_UNROLL
    for (uint32_t k = 0; k < share; ++k)
      if (const Row row = __shfl_sync(~0U, inputs, k); row != none)
        startCopy(&columns[first + k][4 * lane],
                  slice.arguments.row(row) + (slice.start + 4 * lane));

    const uint32_t group = threadIdx.x / stepQuads, quad = threadIdx.x % stepQuads;
    RINGSMITH_UNROLL
    for (uint32_t step = 0; step < batchSteps; ++step)
      if (firstStep + step < slice.steps && firstGroup + group < slice.groups)
        startCopy(weights[step][group][quad].at,
                  slice.weightsOf(firstGroup + group, firstStep + step)[quad].at);
  }
};

/// Makes the outputs of the two groups from `firstGroup` on.
RINGSMITH_DEVICE void multiplyTwoGroups(const Slice &slice, uint32_t firstGroup) {
  auto *batches = reinterpret_cast<Batch *>(sharedWords());
  const bool hasSecond = firstGroup + 1 < slice.groups;
  Results results[2];
  Sum<uint32_t> fractions[4];
  __syncthreads();
  batches[0].startFilling(slice, firstGroup, 0);
  for (uint32_t step = 0; step < slice.steps;) {
    ByteSums sums[2];
#pragma unroll 1
    for (const uint32_t end = minimum(step + mostSteps, slice.steps); step < end; ++step) {
      if (step % batchSteps == 0) {
        awaitCopies();
        __syncthreads();
        batches[(step / batchSteps + 1) % 2].startFilling(slice, firstGroup, step + batchSteps);
      }
      const Batch &batch = batches[step / batchSteps % 2];
      Columns columns;
      RINGSMITH_UNROLL
      for (uint32_t k = 0; k < 2; ++k)
        columns.set<load<2>>(k, &batch.columns[step % batchSteps * stepColumns + 4 * k + t()]
                                              [threadIdx.x / 32 * tileWords]);
      slice.scale(columns, step, fractions);
      sums[0].add(batch.weights[step % batchSteps][0], columns);
      if (hasSecond)
        sums[1].add(batch.weights[step % batchSteps][1], columns);
    }
    RINGSMITH_UNROLL
    for (uint32_t group = 0; group < 2; ++group) {
      const Modulus modulus = slice.modulusOf(firstGroup + group);
      RINGSMITH_UNROLL
      for (uint32_t k = 0; k < 8; ++k)
        results[group][k] = trim(results[group][k] + sums[group].residue(k, modulus), modulus.p);
    }
  }
  slice.finish(firstGroup, slice.outputOf(firstGroup), results[0]);
  slice.finish(firstGroup + 1, slice.outputOf(firstGroup + 1), results[1]);
}

/// Two batches of four such blocks fill a multiprocessor's shared memory.
__global__ void __launch_bounds__(1 << wideBits, 4) multiplyWide(Arguments arguments) {
  const Slice slice(arguments, wideBits);
  awaitPreviousKernel();
  for (uint32_t group = 0; group < slice.groups; group += 2)
    multiplyTwoGroups(slice, group);
}

} // namespace

Launch matrixLaunch(unsigned bits, uint32_t columns) {
  const uint32_t steps = stepsOf(columns);
  if (steps > batchSteps)
    return {multiplyWide, 1U << (bits - wideBits), 1U << wideBits, 2 * sizeof(Batch)};
  return {steps <= 2 ? multiplyNarrow<2, 4> : multiplyNarrow<batchSteps, 2>,
          1U << (bits - narrowBits), 1U << narrowBits};
}

// For each group and each step there are two left matrices, for the bytes c = 0, 1 and
// c = 2, 3. Lane 4g + t holds output g's bytes for column t, and then for column t + 4.
std::vector<Weights> packWeights(std::span<const uint32_t> matrix, uint32_t columns,
                                 std::span<const Modulus> moduli) {
  const size_t steps = stepsOf(columns);
  std::vector<Weights> lanes(groupsOf(moduli.size()) * steps * stepQuads);
  for (size_t j = 0; j < moduli.size(); ++j)
    for (size_t i = 0; i < columns; ++i) {
      Weights *own =
          &lanes[(j / stepOutputs * steps + i / stepColumns) * stepQuads + j % 8 * 4 + i % 4];
      // 2^16 cancels the division in `reduceHalves`.
      uint64_t shifted = uint64_t{matrix[j * columns + i]} << 16;
      for (uint32_t b = 0; b < 4; ++b, shifted <<= 8) {
        shifted %= moduli[j].p;
        for (uint32_t c = 0; c < 4; ++c)
          own[c / 2 * 32].of[i / 4 % 2 * 2 + c % 2] |= (shifted >> 8 * c & 255) << 8 * b;
      }
    }
  return lanes;
}

} // namespace ringsmith::cuda
