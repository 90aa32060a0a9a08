// The JSON of format version 1, which is read and written by way of today's.
//
// It can say less. A level is a number of primes from the bottom, an axis takes adjacent bits of
// the slot's number, and a key is a Galois element with the one gadget that all keys share.

#pragma once

#include "runtime/format/Fields.h"

namespace ringsmith::version1 {

/// Rewrites a manifest or a header in place, and returns what today's has no field for.
Version1 upgrade(json::Json &record);

/// The inverse. It throws an `Error` of kind `Format` if version 1 cannot say what `record` does.
json::Json downgrade(const json::Json &record, const Version1 &extras);

} // namespace ringsmith::version1
