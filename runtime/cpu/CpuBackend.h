// The CPU back end. Its kernels have one source, which is compiled for each instruction set.

#pragma once

#include "runtime/kernels/Backend.h"

namespace ringsmith::cpu {

/// A processor that has one of these has the earlier ones too.
enum class InstructionSet : uint8_t { Portable, Avx2, Avx512 };

InstructionSet bestInstructionSet();

std::unique_ptr<Backend> makeBackend(const Ring &ring, Row rows, InstructionSet instructions);

} // namespace ringsmith::cpu
