// Estimates of time on an H100, from a table, so that compiling is deterministic and needs no GPU.

#pragma once

#include "passes/schemes/Scheme.h"

namespace ringsmith::rlwe {

/// The transform that the table finds faster. It is the same at every ring degree.
Transform fasterTransform();

/// The time that one op takes, under a scheme whose primes are chosen.
double secondsFor(mlir::Operation *op, const Scheme &scheme);

/// The Galois elements of the keys that a circuit uses, ascending.
std::vector<uint32_t> keysOf(mlir::func::FuncOp circuit);

/// The size of a batch of ciphertexts, and of all the keys of a circuit.
int64_t bytesOf(CiphertextType type, const Scheme &scheme);
int64_t keyBytesOf(mlir::func::FuncOp circuit, const Scheme &scheme);

/// What the compiler minimizes: the time of an evaluation, and of moving its ciphertexts, with a
/// share of that of the keys and constants, which serve many.
double costOf(mlir::func::FuncOp circuit, const Scheme &scheme);

} // namespace ringsmith::rlwe
