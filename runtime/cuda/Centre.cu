// A `Centring`, with a thread for each coefficient.

#include "runtime/cuda/Check.h"
#include "runtime/cuda/Primitives.cuh"

namespace ringsmith::cuda {
namespace {

/// No ring on the GPU has fewer coefficients.
constexpr uint32_t threads = 256;

__global__ void __launch_bounds__(threads) centre(Arguments arguments, CentringArguments centring) {
  const uint32_t polynomial = blockIdx.x, k = blockIdx.y * threads + threadIdx.x;
  const auto digitAt = [&](uint32_t i) -> uint32_t & {
    return arguments.row(centring.first + polynomial * centring.limbs + i)[k];
  };
  double real = 0;
  uint64_t residue = 0;
  for (uint32_t i = 0; i < centring.limbs; ++i) {
    const Place place = arguments.list<Place>(centring.places)[i];
    uint32_t digit = place.raised(digitAt(i));
    for (uint32_t j = 0; j < i; ++j)
      digit = place.peeled(digit, digitAt(j), arguments.list<Factor<>>(place.divisions)[j]);
    digitAt(i) = digit;
    // Unlike `*`, this is never fused with the sum, and so rounds as the CPU does.
    real += __dmul_rn(place.centred(digit) * 2.0, place.halfWeight);
    residue = addResidues(residue, place.residue(int64_t{place.centred(digit)}), centring.modulus);
  }

  const auto bitsOf = [](double x) { return static_cast<uint64_t>(__double_as_longlong(x)); };
  centring.values[size_t{polynomial} * gridDim.y * threads + k] =
      centring.modulus != 0 ? residue : bitsOf(real);
  // Magnitudes are in the order of their bits, with NaN last.
  unsigned long long peak = bitsOf(real) << 1 >> 1;
  for (uint32_t distance = 1; distance < 32; distance *= 2)
    peak = max(peak, __shfl_xor_sync(~0U, peak, distance));
  if (threadIdx.x % 32 == 0)
    atomicMax(reinterpret_cast<unsigned long long *>(centring.peaks) + polynomial, peak);
}

} // namespace

void startCentring(Arguments arguments, CentringArguments centring, uint32_t count, uint32_t degree,
                   cudaStream_t stream) {
  void *parameters[] = {&arguments, &centring};
  check(cudaLaunchKernel(centre, dim3(count, degree / threads), threads, parameters, 0, stream));
}

} // namespace ringsmith::cuda
