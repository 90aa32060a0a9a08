// Array programs in the clear: what `simulate` runs, and the server's work on public values.

#pragma once

#include "runtime/math/Array.h"

#include <complex>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace ringsmith::clear {

using ringsmith::Array;

/// A serialized program, as the compiler writes it.
using Program = std::vector<uint8_t>;

/// Runs `program` on the circuit's inputs, in order; those that it does not read may be empty. A
/// first axis of any number of rows takes its extent from them. Integer arithmetic is modulo
/// `modulus`, or wraps at 64 bits if that is 0. A broken `rs.assume` throws an `Error` of kind
/// `Assumption`; residues are not checked. The first comparison of reals that are too close leaves
/// a `warning`.
std::vector<Array> run(const Program &program, std::span<const Array> inputs, uint64_t modulus,
                       std::string *warning = nullptr);

/// Whether `program` checks an `rs.assume`, or the resolution of a comparison.
bool hasAssumption(const Program &program);

} // namespace ringsmith::clear
