// The constants of the transforms for one prime, in about a byte for each word of a row.
//
// Both transforms descend one tree. Node b holds a polynomial modulo X^s - w[b]^2, and butterflies
// by w[b] = psi^rev(b) split it between nodes 2b and 2b + 1. The NTT starts at node 1, X^n + 1.
// The DGT twists, then takes its real and its imaginary half from node 0, X^(n/2) - 1.
//
// Nearly all twiddles would belong to the last four stages, so those are factored. With B the node
// of a block of 256 words, w[16B + m] = w[16B] * w[m]. Multiplying word j of the block by
// w[128B]^(j mod 16) removes the first factor, and leaves 16 leaves that are the same in any block.

#pragma once

#include "runtime/kernels/Ring.h"
#include "runtime/math/Modular.h"

namespace ringsmith {

enum class Direction : uint8_t { Forward, Inverse };

inline constexpr unsigned leafBits = 4;
inline constexpr unsigned blockBits = 2 * leafBits;
inline constexpr uint32_t leafWords = 1 << leafBits;
inline constexpr uint32_t blockWords = 1 << blockBits;
/// The DGT's twist is factored too: h^j = h^(j mod fineTwists) * h^(j - j mod fineTwists).
inline constexpr uint32_t fineTwists = 4096;

struct alignas(64) PrimeConstants {
  Modulus modulus;
  /// r, 1/2 and 1/2r, which lead from a DGT slot to its two values and back.
  Factor<> root;
  Factor<> half;
  Factor<> halfOverRoot;
  /// 1/n for the NTT, and 2/n for the DGT.
  Factor<> lengthInverse;
};

/// A product by c + is with c^2 + s^2 = 1, as three shears: `tangent` is (c - 1) / s.
template <typename V = uint32_t>
struct Rotation {
  Factor<V> tangent;
  Factor<V> sine;
};

/// A view of the tables for rows of 2^bits words. The inverse's hold the inverses of the forward's.
struct Twiddles {
  const uint32_t *words;
  unsigned bits;

  RINGSMITH_INLINE const PrimeConstants &constants() const {
    return *reinterpret_cast<const PrimeConstants *>(words);
  }

  /// w[b], for b < nodeCount().
  RINGSMITH_INLINE const Factor<> *nodes(Direction direction) const {
    return reinterpret_cast<const Factor<> *>(words + nodesAt(direction));
  }

  /// The values of w[m * 2^stage + j] for the 16 leaves m, then their quotients.
  RINGSMITH_INLINE const uint32_t *leaves(Direction direction, unsigned stage, uint32_t j) const {
    return words + leavesAt(direction) + ((1 << stage) + j) * 2 * leafWords;
  }

  /// w[128B]^j for j < 16, then w[128B]^(128 + j). The inverse's include `lengthInverse`.
  RINGSMITH_INLINE const uint32_t *block(Direction direction, uint32_t node) const {
    return words + blocksAt(direction) + (node & (blockCount() - 1)) * 2 * leafWords;
  }

  /// For the DGT: one of the four words of a `Rotation`, for each h^j with j < fineCount().
  RINGSMITH_INLINE const uint32_t *fine(unsigned word) const {
    return words + fineAt() + word * fineCount();
  }

  /// For the DGT: h^(k * fineTwists), for k < coarseCount().
  RINGSMITH_INLINE const Rotation<> *coarse() const {
    return reinterpret_cast<const Rotation<> *>(words + coarseAt());
  }

  RINGSMITH_INLINE uint32_t length() const { return 1U << bits; }
  RINGSMITH_INLINE uint32_t nodeCount() const {
    return bits < blockBits + leafBits ? minimum(length(), blockWords) : length() >> leafBits;
  }
  RINGSMITH_INLINE uint32_t blockCount() const { return length() >> blockBits; }
  RINGSMITH_INLINE uint32_t fineCount() const { return minimum(length() / 2, fineTwists); }
  RINGSMITH_INLINE uint32_t coarseCount() const { return length() / 2 / fineCount(); }

  // Where each table starts, in words. The header's size keeps them on 128-byte lines.
  static constexpr uint32_t headerWords = 32;
  RINGSMITH_INLINE uint32_t directionWords() const {
    return 2 * (nodeCount() + blockWords + blockCount() * leafWords);
  }
  RINGSMITH_INLINE uint32_t nodesAt(Direction direction) const {
    return headerWords + (direction == Direction::Inverse ? directionWords() : 0);
  }
  RINGSMITH_INLINE uint32_t leavesAt(Direction direction) const {
    return nodesAt(direction) + 2 * nodeCount();
  }
  RINGSMITH_INLINE uint32_t blocksAt(Direction direction) const {
    return leavesAt(direction) + 2 * blockWords;
  }
  RINGSMITH_INLINE uint32_t fineAt() const { return headerWords + 2 * directionWords(); }
  RINGSMITH_INLINE uint32_t coarseAt() const { return fineAt() + 4 * fineCount(); }
  RINGSMITH_INLINE uint32_t size(Transform transform) const {
    return transform == Transform::Ntt ? fineAt() : (coarseAt() + 4 * coarseCount() + 31) & ~31U;
  }
};

/// The psi of Slots.h.
uint32_t rootOfUnity(uint32_t prime, uint32_t length);

/// For j < count, the power of h that is base^j where i is `root`.
std::vector<Rotation<>> rotations(const Modulus &modulus, uint32_t base, uint32_t root,
                                  uint32_t count);

/// The tables for `prime` (the prime itself), which are made once and last as long as the process.
Twiddles twiddlesFor(uint32_t prime, unsigned bits, Transform transform);

} // namespace ringsmith
