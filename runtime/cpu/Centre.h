// A `Centring` on the CPU.

#pragma once

#include "runtime/cpu/Kernels.h"
#include "runtime/kernels/Centring.h"

namespace ringsmith::cpu {

Centred centre(const Context &context, const Centring &centring, uint32_t degree);

} // namespace ringsmith::cpu
