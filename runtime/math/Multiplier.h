// Modular arithmetic on secrets: nothing here branches on, or divides, a variable operand.

#pragma once

#include "runtime/math/Modular.h"

namespace ringsmith {

/// All ones or 0. The compiler must not see that, or it would turn a product with it into a branch.
RINGSMITH_INLINE uint64_t maskIf(bool condition) {
  uint64_t mask = -static_cast<uint64_t>(condition);
#ifndef __CUDA_ARCH__
  asm("" : "+r"(mask));
#endif
  return mask;
}

/// a - b modulo `modulus`, for residues a and b; b may also equal `modulus`.
RINGSMITH_INLINE uint64_t subtractResidues(uint64_t a, uint64_t b, uint64_t modulus) {
  return a - b + (modulus & maskIf(a < b));
}

RINGSMITH_INLINE uint64_t addResidues(uint64_t a, uint64_t b, uint64_t modulus) {
  return subtractResidues(a, modulus - b, modulus);
}

/// The representative in (-modulus/2, modulus/2].
RINGSMITH_INLINE int64_t centreResidue(uint64_t value, uint64_t modulus) {
  return static_cast<int64_t>(value - (modulus & maskIf(value > modulus / 2)));
}

/// Multiplies by a public constant, modulo any modulus under 2^64, by Shoup's method.
class Multiplier {
public:
  Multiplier(uint64_t constant, uint64_t modulus)
      : modulus(modulus), constant(constant % modulus),
        quotient(static_cast<uint64_t>((Wide{this->constant} << 64) / modulus)),
        wrap(-(quotient * modulus)) {}

  RINGSMITH_INLINE uint64_t operator()(uint64_t value) const {
    const auto estimate = static_cast<uint64_t>((Wide{value} * quotient) >> 64);
    const Wide excess = Wide{value} * constant - Wide{estimate} * modulus - modulus;
    return static_cast<uint64_t>(excess) + (modulus & static_cast<uint64_t>(excess >> 64));
  }

  RINGSMITH_INLINE uint64_t operator()(int64_t value) const {
    return subtractResidues((*this)(static_cast<uint64_t>(value)), wrap & maskIf(value < 0),
                            modulus);
  }

private:
  using Wide = __uint128_t;

  uint64_t modulus;
  uint64_t constant;
  /// The quotient and the remainder of constant * 2^64 by the modulus.
  uint64_t quotient;
  uint64_t wrap;
};

} // namespace ringsmith
