// The C functions behind `ringsmith.bigint`, which has checked their arguments.

#include "runtime/bigint/BigInt.h"
#include "runtime/api/Api.h"

using namespace ringsmith;

RINGSMITH_API int ringsmith_matvec(const uint64_t *matrix, size_t entries, size_t matrixWidth,
                                   const uint64_t *vector, size_t columns, size_t vectorWidth,
                                   const uint64_t *modulus, size_t modulusWidth, int64_t target,
                                   size_t inFlight, uint64_t *results) {
  return api::guard([&] {
    bigint::matvec(static_cast<Target>(target), {matrix, entries, matrixWidth},
                   {vector, columns, vectorWidth}, {modulus, modulusWidth}, inFlight,
                   {results, modulusWidth});
  });
}

RINGSMITH_API int ringsmith_polymul(const uint64_t *a, size_t aCount, size_t aWidth,
                                    int64_t aSigned, const uint64_t *b, size_t bCount,
                                    size_t bWidth, int64_t bSigned, const uint64_t *modulus,
                                    size_t modulusWidth, int64_t negacyclic, int64_t target,
                                    uint64_t *results, size_t resultWidth) {
  return api::guard([&] {
    bigint::polymul(static_cast<Target>(target), {a, aCount, aWidth, aSigned != 0},
                    {b, bCount, bWidth, bSigned != 0}, {modulus, modulusWidth}, negacyclic != 0,
                    {results, resultWidth});
  });
}
