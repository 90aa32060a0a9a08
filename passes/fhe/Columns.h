// Brings the elements of a function's input to one range, so that one short polynomial serves all.

#pragma once

#include "dialects/fhe/Builder.h"

namespace ringsmith::fhe {

/// factors * value + offsets.
mlir::Value mapElements(Builder &builder, mlir::Value value, const Table<Scalar> &factors,
                        const Table<Scalar> &offsets);

/// The same, with no factor 0. If `value` is an assumption, the map goes before it, where it can
/// join a linear op.
mlir::Value buildAffine(Builder &builder, mlir::Value value, const Table<Scalar> &factors,
                        const Table<Scalar> &offsets);

/// The same with one factor and one offset for all elements.
mlir::Value buildAffine(Builder &builder, mlir::Value value, Scalar factor, Scalar offset);

/// Rewrites `op` by an identity such as 1/x = s / (s x), with one s an element, if the ranges of
/// its `inputs` are much narrower apart than together.
void alignColumns(ApproximateOp op, const Table<Range> &inputs);

} // namespace ringsmith::fhe
