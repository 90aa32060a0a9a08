#pragma once

#include "runtime/kernels/Ring.h"

namespace ringsmith {

/// The largest deviation of a coefficient of a polynomial that has magnitude 1, and independent
/// phases, at the roots of the ring's polynomial.
double coefficientDeviation(const Ring &ring);

} // namespace ringsmith
