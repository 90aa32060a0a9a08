// Bits in the slots of Phi_m modulo 2.

#pragma once

#include "runtime/math/Secret.h"

#include <cstdint>
#include <mutex>
#include <span>

namespace ringsmith {

/// With zeta of order m in GF(2^16), slot i is the value at zeta^j, where j is the least element of
/// the i-th coset of <2> in (Z/m)*. Both directions are products with matrices over GF(2).
class BitSlots {
public:
  using Values = SecretVector<uint64_t>;

  explicit BitSlots(uint32_t m);

  Values evaluate(const Values &coefficients) const;
  /// A power of two of slots, which repeat if there are more.
  Values interpolate(const Values &slots) const;

private:
  class Matrix {
  public:
    Matrix() = default;
    Matrix(size_t rows, size_t columns, auto entry);
    /// `bits` repeats to fill the columns.
    Values times(const Values &bits) const;

  private:
    size_t columns = 0;
    std::vector<uint64_t> words;
  };

  /// Multiplies a power series modulo 2 by Phi_m, or by its inverse.
  void multiplyByPhi(std::span<uint8_t> series, bool inverse) const;

  uint32_t m;
  /// zeta^k.
  std::vector<uint16_t> powers;
  /// j, for each slot.
  std::vector<uint32_t> exponents;
  /// The number of each k's coset of <2> in Z/m.
  std::vector<uint32_t> cosets;
  Matrix interpolation;
  /// Only decryption needs it, and it is the larger by far.
  mutable Matrix evaluation;
  mutable std::once_flag evaluationMade;
};

} // namespace ringsmith
