// What the evaluator does for a program that reduces over its free axis.

#pragma once

#include "runtime/format/Document.h"
#include "runtime/math/Array.h"
#include "runtime/plan/Plan.h"

namespace ringsmith {

/// Whether the evaluator supplies this public input itself.
inline bool isSupplied(const Input &input) {
  return input.name == rowCountName || input.name == rowMaskName;
}

/// Throws an `Error` of kind `Input` if a program that pools takes fewer rows or chunks; or, once
/// the tally `isFinal`, if it needs more.
void checkTally(const Plan &plan, Tally tally, bool isFinal);

/// Sets those inputs among `arrays`, modulo `modulus`: the number of all rows, and a mask of
/// `length` bits whose first `rows` are set. With no `count`, it is the most that may come.
void supplyRows(const Manifest &manifest, std::optional<int64_t> count, int64_t rows,
                int64_t length, uint64_t modulus, std::vector<Array> &arrays);

/// What a subtotal holds: the total of each pool, and then the outputs that have rows.
std::vector<Output> outputsOfSubtotal(const Plan &plan);

} // namespace ringsmith
