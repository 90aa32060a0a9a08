// The text of a circuit, for people to read.

#pragma once

#include "dialects/rs/Rs.h"

namespace ringsmith {

/// The IR, with each table cut to its first entries, so that its size follows the program's text.
std::string abridged(rs::CircuitOp circuit);

} // namespace ringsmith
