// What the host knows of the GPU's kernels: for each step, the launches that run it.

#pragma once

#include "runtime/cuda/CudaBackend.h"
#include "runtime/cuda/SharedTerms.h"
#include "runtime/kernels/Cyclotomic.h"
#include "runtime/kernels/Matrices.h"
#include "runtime/kernels/Twiddles.h"

#include <cuda_runtime.h>

#include <optional>

namespace ringsmith::cuda {

/// The one parameter of every kernel. All pointers are the device's.
struct Arguments {
  uint32_t *arena;
  /// The tables of each prime in turn, `twiddleWords` apart.
  const uint32_t *twiddles;
  /// The schedule's tables, after `prepareMatrices`.
  const uint32_t *tables;
  uint32_t twiddleWords;
  uint32_t bits;
  Offset jobs;
  /// As in `Launch`.
  uint32_t sliceBits, bandBits;
  CyclotomicFactors cyclotomic;

  RINGSMITH_INLINE uint32_t *row(Row position) const { return arena + (size_t{position} << bits); }

  RINGSMITH_INLINE Twiddles twiddlesOf(uint32_t prime) const {
    return {twiddles + prime * twiddleWords, bits};
  }

  template <typename T>
  RINGSMITH_INLINE const T *list(Offset offset) const {
    return reinterpret_cast<const T *>(tables + offset);
  }
};

/// A kernel and its shape. The grid has `blocks` blocks for each job, one job after another.
struct Launch {
  void (*kernel)(Arguments);
  uint32_t blocks;
  uint32_t threads;
  uint32_t sharedBytes = 0;
  /// For the pointwise kernels, a block takes 2^sliceBits slots of each row.
  uint32_t sliceBits = 0;
  /// For sums, the blocks of 2^bandBits jobs alternate.
  uint32_t bandBits = 0;
  /// Whether the blocks of a job form a cluster.
  bool isCluster = false;
};

/// Asks the driver to let a launch form its clusters, and returns whether it does.
bool requestCluster(const Launch &launch);

using ClusterFilter = std::function<bool(const Launch &)>;

/// One launch, or two that run in turn. It takes a cluster only if `allowsCluster` passes it.
std::vector<Launch> transformLaunches(Direction direction, Transform transform, unsigned bits,
                                      uint32_t jobs, const ClusterFilter &allowsCluster);

Launch dotLaunch(Transform transform, unsigned bits, Sums sums);

/// For `FusedSums`, if there is a kernel for such rows. It needs its cluster.
std::optional<Launch> fusedLaunch(Transform transform, unsigned bits);

/// `columns` is the most that a job of the step has.
Launch matrixLaunch(unsigned bits, uint32_t columns);

/// The `WeightPacker` of that kernel.
std::vector<Weights> packWeights(std::span<const uint32_t> matrix, uint32_t columns,
                                 std::span<const Modulus> moduli);

/// `sharedLimit` is the shared memory that the card allows a block.
Launch reduceLaunch(const Ring &ring, uint32_t sharedLimit);

/// The factors that this kernel takes.
CyclotomicFactors reduceFactors(const Ring &ring);

/// A `Draw`, with its key and its primes on the card.
struct DrawArguments {
  Distribution distribution;
  const uint32_t *key, *primes;
  uint32_t limbs;
  Row first;
  uint32_t stride, firstNumber, degree;
  uint64_t weight;
};

/// Starts on `count` polynomials. Its caller holds a `DeviceScope`.
void startDraw(Arguments arguments, DrawArguments draw, uint32_t count, cudaStream_t stream);

/// A `Centring`, whose places are among the tables.
struct CentringArguments {
  Row first;
  uint32_t limbs;
  Offset places;
  uint64_t modulus;
  /// For the residues or the reals, and for the peaks, which start at 0.
  uint64_t *values, *peaks;
};

/// Starts on `count` polynomials. Its caller holds a `DeviceScope`.
void startCentring(Arguments arguments, CentringArguments centring, uint32_t count, uint32_t degree,
                   cudaStream_t stream);

} // namespace ringsmith::cuda
