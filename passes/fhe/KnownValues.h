// Quotients of the integers that someone holds in the clear.
//
// The client holds its inputs in the clear, so x // c costs it nothing: that becomes one more
// input, named "x//c". The host divides public values, and the compiler constants.

#pragma once

#include "dialects/fhe/Builder.h"

namespace ringsmith::fhe {

/// x / divisor, rounded down.
long double floorOver(long double x, long double divisor);

/// Whether the client, or the host, holds each element in the clear.
bool isKnown(mlir::Value value);

/// Such a value over a positive `divisor`, rounded down.
mlir::Value quotientOfKnown(Builder &builder, mlir::Value value, int64_t divisor);

} // namespace ringsmith::fhe
