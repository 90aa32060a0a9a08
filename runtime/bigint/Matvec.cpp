// The CPU has a full 64-bit multiplier, so it adds up schoolbook products and needs no CRT.

#include "runtime/bigint/BigInt.h"
#include "runtime/kernels/Threads.h"

#include <gmpxx.h>

namespace ringsmith::bigint {

void matvec([[maybe_unused]] Target target, Integers matrix, Integers vector, Number modulus,
            [[maybe_unused]] size_t inFlight, Results results) {
#ifdef RINGSMITH_CUDA
  if (target == Target::Cuda)
    return matvecCuda(matrix, vector, modulus, inFlight, results);
#endif
  parallelFor(matrix.count / vector.count, [&](size_t row) {
    mpz_t left, right;
    mpz_class sum;
    const auto view = [](mpz_t number, Integers numbers, size_t index) {
      return mpz_roinit_n(number, numbers.slice(index, 1).words,
                          static_cast<mp_size_t>(numbers.width));
    };
    for (size_t column = 0; column < vector.count; ++column)
      mpz_addmul(sum.get_mpz_t(), view(left, matrix, row * vector.count + column),
                 view(right, vector, column));
    mpz_mod(sum.get_mpz_t(), sum.get_mpz_t(), view(right, {modulus.data(), 1, modulus.size()}, 0));
    for (size_t w = 0; w < results.width; ++w)
      results.at(row)[w] = mpz_getlimbn(sum.get_mpz_t(), static_cast<mp_size_t>(w));
  });
}

} // namespace ringsmith::bigint
