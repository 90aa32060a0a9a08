// Array programs in the clear: what `simulate` runs, and the server's work on public values.

#pragma once

#include "runtime/encoding/Layout.h"

#include <complex>
#include <cstdint>
#include <span>
#include <vector>

namespace ringsmith::clear {

/// A row-major array. Approximate programs fill `real`, and `imaginary` too unless it is all zero.
/// They take whole numbers from `integers` if those are there too. Exact programs fill `integers`:
/// with int64 values, or residues in [0, t). A polynomial's coefficients lie on one more axis than
/// `shape` names.
struct Array {
  Shape shape;
  std::vector<double> real, imaginary;
  std::vector<int64_t> integers;
};

/// A serialized program, as the compiler writes it.
using Program = std::vector<uint8_t>;

/// Runs `program` on the circuit's inputs, in order; those that it does not read may be empty. A
/// first axis of any number of rows takes its extent from them. Integer arithmetic is modulo
/// `modulus`, or wraps at 64 bits if that is 0. A broken `rs.assume` throws an `Error` of kind
/// `Assumption`; residues are not checked.
std::vector<Array> run(const Program &program, std::span<const Array> inputs, uint64_t modulus);

/// Whether `program` checks an `rs.assume`.
bool hasAssumption(const Program &program);

} // namespace ringsmith::clear
