// The terms of a linear op, once it is known where they lie.

#pragma once

#include "dialects/fhe/Table.h"

#include "llvm/Support/xxhash.h"

namespace ringsmith::layout {

/// A term that takes `move` from ciphertext `in` of an operand to slot `target` of ciphertext
/// `out`.
struct Located {
  uint32_t operand;
  int64_t row;
  int32_t out, in;
  uint32_t target, move;
  fhe::Scalar weight;
};

inline double magnitudeOf(fhe::Scalar weight) {
  return weight.imag() == 0 ? std::abs(static_cast<double>(weight.real()))
                            : std::abs(std::complex<double>(weight));
}

/// A 128-bit hash of a set, whose members may come in any order.
struct SetHash {
  void add(llvm::ArrayRef<uint64_t> member) {
    const llvm::XXH128_hash_t hash = llvm::xxh3_128bits(
        {reinterpret_cast<const uint8_t *>(member.data()), member.size() * sizeof(uint64_t)});
    low += hash.low64;
    high += hash.high64;
  }

  void add(uint64_t position, fhe::Scalar weight) {
    const auto leading = static_cast<double>(weight.real());
    add({position, llvm::bit_cast<uint64_t>(leading),
         llvm::bit_cast<uint64_t>(static_cast<double>(weight.real() - leading)),
         llvm::bit_cast<uint64_t>(static_cast<double>(weight.imag()))});
  }

  uint64_t low = 0, high = 0;
};

} // namespace ringsmith::layout
