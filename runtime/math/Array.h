// Plain numbers, on their way into a plaintext or a clear program.

#pragma once

#include "runtime/math/Shape.h"

namespace ringsmith {

/// A row-major array. Approximate programs fill `real`, and `imaginary` too unless it is all zero.
/// They take whole numbers from `integers` if those are there too. Exact programs fill `integers`:
/// with int64 values, or residues in [0, t). A polynomial's coefficients lie on one more axis than
/// `shape` names.
struct Array {
  Shape shape;
  std::vector<double> real, imaginary;
  std::vector<int64_t> integers;
};

} // namespace ringsmith
