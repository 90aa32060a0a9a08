// Public inputs for the executable, from NumPy's files.

#pragma once

#include "runtime/client/Values.h"
#include "runtime/format/Bytes.h"

namespace ringsmith {

/// Reads a .npy file of numbers as a declared array, and checks it as the Python side would.
Array readPublicInput(ByteSource &file, const Input &input);

} // namespace ringsmith
