// A matrix by a vector, by CRT, with the matrix streamed from the host in sections of whole rows.
//
// Only the vector is decomposed. An entry of the matrix is a sum of 32-bit digits, so its residue
// need not be formed: each digit's products are summed along the row, and reduced once.
//
// A section passes through a lane: threads copy it into the lane's pinned buffer, and the lane's
// queue sends it, multiplies it and brings back its results, while the next lane is being filled.

#include "runtime/bigint/Device.cuh"
#include "runtime/kernels/Memory.h"
#include "runtime/kernels/Threads.h"

#include <algorithm>

namespace ringsmith::bigint {
namespace {

/// What one thread sums: one digit of this many columns, modulo this many primes.
constexpr size_t columnsPerThread = 256, primesPerThread = 8;
constexpr size_t sectionBytes = size_t{32} << 20;

/// sums[i][row] += [2^(32 d) sum_column digit_d(matrix[row][column]) * vector[i][column]]_{q_i}
///
/// `vector` has rows up to a whole group of primes.
__global__ void multiplyKernel(size_t threads, CrtView crt, const uint32_t *__restrict__ matrix,
                               size_t rows, size_t columns, size_t digits,
                               const uint32_t *__restrict__ vector, uint64_t *sums) {
  if (threadNumber() >= threads)
    return;
  const size_t groups = (crt.count + primesPerThread - 1) / primesPerThread;
  const size_t digit = threadNumber() % digits, rest = threadNumber() / digits;
  const size_t firstPrime = rest % groups * primesPerThread, row = rest / groups % rows;
  const size_t first = rest / groups / rows * columnsPerThread;
  const auto count = static_cast<unsigned>(min(columnsPerThread, columns - first));
  matrix += (row * columns + first) * digits + digit;
  vector += firstPrime * columns + first;

  // Four products of 62 bits fit a word.
  __uint128_t totals[primesPerThread] = {};
  for (unsigned start = 0; start < count; start += 4) {
    uint64_t partial[primesPerThread] = {};
#pragma unroll
    for (unsigned column = start; column < start + 4; ++column) {
      if (column >= count)
        break;
      const uint32_t value = matrix[column * digits];
#pragma unroll
      for (size_t i = 0; i < primesPerThread; ++i)
        partial[i] += uint64_t{value} * vector[i * columns + column];
    }
#pragma unroll
    for (size_t i = 0; i < primesPerThread; ++i)
      totals[i] += partial[i];
  }

#pragma unroll
  for (size_t i = 0; i < primesPerThread; ++i) {
    const size_t prime = firstPrime + i;
    if (prime >= crt.count)
      break;
    const uint64_t shifted = crt.reduce(totals[i] << digit % 2 * 32, prime);
    atomicAdd(reinterpret_cast<unsigned long long *>(&sums[prime * rows + row]),
              crt.reduce(shifted * crt.powers[digit / 2 * crt.count + prime], prime));
  }
}

struct Lane {
  /// These two hold a section, and then its results.
  cuda::Owner<uint64_t *, cudaFreeHost> pinned;
  Buffer device;
  Buffer sums;
  Queue queue;
  /// The rows that are under way.
  size_t first = 0, rows = 0;

  Lane(size_t words, size_t residues) : device(words), sums(residues) {
    const cuda::DeviceScope scope;
    uint64_t *memory = nullptr;
    cuda::check(cudaMallocHost(&memory, words * sizeof(uint64_t)));
    pinned.reset(memory);
  }

  void finish(Results results) {
    queue.wait();
    std::copy_n(pinned.get(), rows * results.width, results.at(first));
  }
};

} // namespace

void matvecCuda(Integers matrix, Integers vector, Number modulus, size_t inFlight,
                Results results) {
  const size_t columns = vector.count, rows = matrix.count / columns;
  const size_t width = std::max(matrix.width, vector.width);
  const std::vector<uint32_t> primes = crtPrimes(matrix.width + vector.width, columns, 1);
  const size_t groups = ceilDiv(primes.size(), primesPerThread);
  const size_t residueCount = groups * primesPerThread * columns;

  // The vector stays on the card, and the lanes share what is left.
  const size_t available = cuda::freeBytes();
  const size_t fixedBytes = Crt::bytes(primes.size(), width, modulus.size()) +
                            residueCount * sizeof(uint32_t) +
                            columns * vector.width * sizeof(uint64_t);
  const size_t rowWords = std::max(columns * matrix.width, results.width);
  const size_t rowBytes = (rowWords + primes.size()) * sizeof(uint64_t);
  const size_t budget = std::min<size_t>(available, memoryAllowance(Target::Cuda));
  const size_t rowsAtOnce = (budget - std::min(budget, fixedBytes)) / rowBytes;
  const size_t sectionRows =
      std::clamp<size_t>(std::min(rowsAtOnce / inFlight, sectionBytes / rowBytes), 1, rows);
  const size_t laneCount =
      std::clamp<size_t>(std::min(rowsAtOnce, ceilDiv(rows, sectionRows)), 1, inFlight);
  const Reservation reservation(Target::Cuda, fixedBytes + laneCount * sectionRows * rowBytes,
                                available);

  const Crt crt(primes, width, modulus);
  const Buffer tables(crt.tables.size()), words(columns * vector.width), residues(residueCount / 2);
  const CrtView view = crt.view(tables.get());
  const Queue setUp;
  setUp.zero(residues.get(), residueCount / 2);
  setUp.upload(tables, crt.tables.data(), crt.tables.size());
  setUp.upload(words, vector.words, columns * vector.width);
  setUp.launch(decomposeKernel, columns * view.count, view,
               Integers{words.get(), columns, vector.width}, false, residues.halves(), columns);

  std::vector<Lane> lanes;
  while (lanes.size() < laneCount)
    lanes.emplace_back(sectionRows * rowWords, sectionRows * primes.size());
  setUp.wait();

  for (size_t first = 0; first < rows; first += sectionRows) {
    Lane &lane = lanes[first / sectionRows % laneCount];
    lane.finish(results);
    lane.first = first;
    lane.rows = std::min(sectionRows, rows - first);

    const Integers section = matrix.slice(first * columns, lane.rows * columns);
    const size_t sectionWords = section.count * section.width, digits = 2 * matrix.width;
    parallelCopy(reinterpret_cast<uint32_t *>(lane.pinned.get()),
                 halves(section.words, sectionWords), threadCount());
    lane.queue.copy(lane.device.get(), lane.pinned.get(), sectionWords);
    lane.queue.zero(lane.sums.get(), lane.rows * view.count);
    lane.queue.launch(
        multiplyKernel, digits * groups * lane.rows * ceilDiv(columns, columnsPerThread), view,
        lane.device.halves(), lane.rows, columns, digits, residues.halves(), lane.sums.get());
    lane.queue.launch(composeKernel<uint64_t>, lane.rows, view, lane.sums.get(), lane.rows,
                      Results{lane.device.get(), results.width});
    lane.queue.copy(lane.pinned.get(), lane.device.get(), lane.rows * results.width);
  }
  for (Lane &lane : lanes)
    lane.finish(results);
}

} // namespace ringsmith::bigint
