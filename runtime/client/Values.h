// Arrays as users see them, and as programs compute with them.
//
// A declared array holds reals and complex values in `real` and `imaginary`, and all other types in
// `integers`. In a program, every array is of the one kind that its plaintext space holds.

#pragma once

#include "runtime/format/Manifest.h"
#include "runtime/math/Array.h"

namespace ringsmith {

int64_t elementCount(const Shape &shape);

/// The shape of a port's array when it has `rows` rows, which counts only if that is free.
Shape shapeWithRows(const Port &port, int64_t rows);

/// Whether the type's values are declared as `integers`.
inline bool isWhole(const ValueType &type) {
  return type.kind != ValueType::Kind::Real && type.kind != ValueType::Kind::Complex;
}

/// The numbers in each element of a declared array, `imaginary` aside.
inline size_t widthOf(const ValueType &type) {
  return type.kind == ValueType::Kind::Polynomial ? type.length : 1;
}

/// Exact values become residues modulo `modulus`, or stay signed if that is 0.
Array intoSpace(Array declared, const ValueType &type, const PlainSpace &plain, uint64_t modulus);
/// Rounds, or centres modulo `modulus` unless that is 0, and then reduces as `type` asks.
Array outOfSpace(Array computed, const ValueType &type, const PlainSpace &plain, uint64_t modulus);

/// Brings the reals of a result within its limits, if it has any.
void clampToLimits(Array &result, const Output &output);

/// The position in an array of shape `extents` of element `index` of `shape`, as in `Packing`.
int64_t positionIn(const Shape &extents, const Shape &shape, int64_t index, int64_t firstRow = 0);

/// The part of `array` from `firstRow` on, broadcast or filled up to `shape`.
Array window(const Array &array, const Shape &shape, int64_t firstRow = 0);

struct Range {
  long double low, high;
};

/// The values that an element of an input may take, or its modulus if complex. `index` counts the
/// elements of `shape`, to which the input's range broadcasts.
Range rangeAt(const Input &input, const Shape &shape, int64_t index);

/// The largest magnitude that an input may have.
double largestOf(const Input &input);

/// A declared array of one chunk, drawn from the input's range.
Array randomValues(const Input &input);

} // namespace ringsmith
