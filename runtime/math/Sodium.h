// libsodium, which must be started before it hashes or samples.

#pragma once

#include "runtime/math/Error.h"

#include <sodium.h>

namespace ringsmith {

/// Opens the system's source of randomness, and picks the vector code of ChaCha20 and BLAKE2. That
/// choice would race with another thread's hash, so every caller of either calls this first.
inline void startSodium() {
  static const bool started = sodium_init() >= 0;
  if (!started)
    throw Error(Error::Kind::Resource, "the system's source of randomness is out of reach");
}

} // namespace ringsmith
