// Makes the keys that a manifest asks for.

#pragma once

#include "runtime/client/Workshop.h"

namespace ringsmith {

struct KeySet {
  Document secret, publicKey, evaluation;
};

/// If the keys need a sparse secret, it is drawn here and wiped before this returns.
KeySet generateKeys(const Manifest &manifest, const Workshop &workshop);

} // namespace ringsmith
