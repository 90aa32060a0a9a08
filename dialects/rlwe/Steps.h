// The baby and giant steps of a linear transform.

#pragma once

#include "llvm/ADT/DenseMap.h"

#include <vector>

namespace ringsmith::rlwe {

/// A ciphertext of a batch, and the Galois element of a rotation.
struct Step {
  int32_t ciphertext;
  int32_t galois;
};

/// result[giant.ciphertext] += giant(d * baby(inputs[source][baby.ciphertext]))
struct TransformTerm {
  static constexpr int32_t scalar = -1;

  Step giant;
  int32_t source;
  Step baby;
  /// d is this plaintext of the source, or else the `weight`.
  int32_t diagonal = scalar;
  long double weight = 1;
};

/// Numbers distinct steps, in the order in which they come.
class Steps {
public:
  int32_t add(Step step) {
    std::vector<int32_t> &own = numbers[step.galois];
    if (std::ssize(own) <= step.ciphertext)
      own.resize(step.ciphertext + 1, none);
    if (own[step.ciphertext] == none) {
      own[step.ciphertext] = static_cast<int32_t>(list.size());
      list.push_back(step);
      rotations += step.galois != 1 ? 1 : 0;
    }
    return own[step.ciphertext];
  }
  int64_t size() const { return std::ssize(list); }

  std::vector<Step> list;
  /// How many of them move anything.
  int64_t rotations = 0;

private:
  static constexpr int32_t none = -1;
  /// By Galois element, and then by ciphertext. A transform may have millions of terms, but has few
  /// elements, since each takes a key. Those of giant steps agree in their low bits, and LLVM's
  /// hash mixes the high ones in only for a key of 64 bits.
  llvm::DenseMap<uint64_t, std::vector<int32_t>> numbers;
};

} // namespace ringsmith::rlwe
