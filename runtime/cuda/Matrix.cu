// Combine:  outputs[j] = sum_i matrix[j][i] * inputs[i]
// Convert:  the same on y_i = [inputs[i] * factors[i]]_{q_i} and v = round(sum_i y_i / q_i)
//
// A block copies 128 words of each column into shared memory. Each warp then takes a group of four
// outputs, and each thread four words of them, so that two loads feed sixteen products. Columns
// too many to fit come in batches.

#include "runtime/cuda/Words.cuh"
#include "runtime/kernels/Matrices.h"

namespace ringsmith::cuda {
namespace {

constexpr unsigned sliceBits = 7;
constexpr uint32_t sliceWords = 1 << sliceBits;
constexpr uint32_t warps = sliceWords / 32;
constexpr uint32_t mostColumns = 64;
constexpr uint32_t batchColumns = 32;

class Slice {
public:
  RINGSMITH_DEVICE explicit Slice(const Arguments &arguments)
      : arguments(arguments),
        job(arguments.list<MatrixJob>(arguments.jobs)[blockIdx.x >> (arguments.bits - sliceBits)]),
        word((blockIdx.x << sliceBits) % (1 << arguments.bits) + threadIdx.x % 32 * 4) {}

  RINGSMITH_DEVICE void multiply() {
    const uint32_t columns = job.columns();
    const uint32_t batch = columns <= mostColumns ? mostColumns : batchColumns;
    if (threadIdx.x < job.inputCount)
      prefetch(arguments.list<Row>(job.inputs) + threadIdx.x);
    awaitPreviousKernel();
    for (uint32_t round = 0; round < job.groups(); round += warps) {
      const uint32_t group = round + threadIdx.x / 32;
      Sum<uint32_t> sums[groupOutputs][4];
      Sum<uint32_t> fractions;
      for (uint32_t first = 0; first < columns; first += batch) {
        const uint32_t count = minimum(batch, columns - first);
        if (round == 0 || columns > batch)
          gather(first, count, fractions);
        if (group < job.groups())
          accumulate(group, first, count, sums);
      }
      if (group < job.groups())
        finish(group, sums);
    }
  }

private:
  /// Fills shared memory with `count` columns. `fractions` runs over all of a conversion's inputs.
  RINGSMITH_DEVICE void gather(uint32_t first, uint32_t count, Sum<uint32_t> &fractions) const {
    const uint32_t inputs = minimum(count, job.inputCount - first);
    const Row *rows = arguments.list<Row>(job.inputs) + first;
    __syncthreads();
#pragma unroll 4
    for (uint32_t i = threadIdx.x / 32; i < inputs; i += warps)
      startCopy(sharedWords() + i * sliceWords + threadIdx.x % 32 * 4,
                arguments.row(rows[i]) + word);
    awaitCopies();
    __syncthreads();
    if (job.sources == none)
      return;

    uint32_t *y = sharedWords() + threadIdx.x;
#pragma unroll 4
    for (uint32_t i = 0; i < inputs; ++i, y += sliceWords) {
      const Source source = arguments.list<Source>(job.sources)[first + i];
      *y = source.scaled(*y);
      fractions.add(source.fraction(*y), 1);
    }
    if (inputs < count)
      *y = roundFractions(fractions);
    __syncthreads();
  }

  RINGSMITH_DEVICE void accumulate(uint32_t group, uint32_t first, uint32_t count,
                                   Sum<uint32_t> (&sums)[groupOutputs][4]) const {
    const Weights *weights = arguments.list<Weights>(job.weights) + group * job.columns() + first;
    const Modulus *moduli = arguments.list<Modulus>(job.moduli) + group * groupOutputs;
    const uint32_t *column = sharedWords() + threadIdx.x % 32 * 4;
    const auto addColumn = [&](uint32_t i) {
      const Quad y = load(column + i * sliceWords);
      const Weights w = weights[i];
      RINGSMITH_UNROLL
      for (uint32_t k = 0; k < 4 * groupOutputs; ++k)
        sums[k / 4][k % 4].add(y.at[k % 4], w.of[k / 4]);
    };

    uint32_t i = 0;
    for (; i + productsPerFold <= count; i += productsPerFold) {
      RINGSMITH_UNROLL
      for (uint32_t k = 0; k < productsPerFold; ++k)
        addColumn(i + k);
      RINGSMITH_UNROLL
      for (uint32_t k = 0; k < 4 * groupOutputs; ++k)
        sums[k / 4][k % 4].fold(moduli[k / 4].p);
    }
    // Only the last batch has a remainder, and it leaves room for the addend.
    for (; i < count; ++i)
      addColumn(i);
  }

  RINGSMITH_DEVICE void finish(uint32_t group, Sum<uint32_t> (&sums)[groupOutputs][4]) const {
    const uint32_t first = group * groupOutputs;
    const uint32_t count = job.outputCount - first;
    const Modulus *moduli = arguments.list<Modulus>(job.moduli) + first;
    if (job.addends != none) {
      Quad addends[groupOutputs] = {};
      uint32_t scales[groupOutputs];
      RINGSMITH_UNROLL
      for (uint32_t j = 0; j < groupOutputs; ++j) {
        const Addend addend = arguments.list<Addend>(job.addends)[first + minimum(j, count - 1)];
        scales[j] = moduli[j].montgomery(addend.scale);
        if (addend.row != none)
          addends[j] = load(arguments.row(addend.row) + word);
      }
      RINGSMITH_UNROLL
      for (uint32_t k = 0; k < 4 * groupOutputs; ++k)
        sums[k / 4][k % 4].add(addends[k / 4].at[k % 4], scales[k / 4]);
    }

    Row outputs[groupOutputs];
    Quad results[groupOutputs];
    RINGSMITH_UNROLL
    for (uint32_t j = 0; j < groupOutputs; ++j) {
      outputs[j] = arguments.list<Row>(job.outputs)[first + minimum(j, count - 1)];
      const Modulus modulus = moduli[j];
      RINGSMITH_UNROLL
      for (uint32_t k = 0; k < 4; ++k)
        results[j].at[k] = reduce(sums[j][k], modulus);
    }
    RINGSMITH_UNROLL
    for (uint32_t j = 0; j < groupOutputs; ++j)
      if (j < count)
        store(arguments.row(outputs[j]) + word, results[j]);
  }

  const Arguments &arguments;
  MatrixJob job;
  /// The first of this thread's four words in a row.
  uint32_t word;
};

__global__ void __launch_bounds__(sliceWords, 6) multiplyMatrix(Arguments arguments) {
  Slice(arguments).multiply();
}

} // namespace

Launch matrixLaunch(unsigned bits, uint32_t columns) {
  return {multiplyMatrix, 1U << (bits - sliceBits), sliceWords,
          minimum(columns, mostColumns) * sliceWords * uint32_t{sizeof(uint32_t)}};
}

} // namespace ringsmith::cuda
