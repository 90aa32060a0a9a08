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
    const auto [entry, isNew] = numbers.try_emplace({step.ciphertext, step.galois}, list.size());
    if (isNew)
      list.push_back(step);
    rotations += isNew && step.galois != 1 ? 1 : 0;
    return entry->second;
  }
  int64_t size() const { return std::ssize(list); }

  std::vector<Step> list;
  /// How many of them move anything.
  int64_t rotations = 0;

private:
  llvm::DenseMap<std::pair<int32_t, int32_t>, int32_t> numbers;
};

} // namespace ringsmith::rlwe
