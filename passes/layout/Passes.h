// The passes that pack arrays into ciphertexts.

#pragma once

#include "dialects/fhe/Fhe.h"
#include "dialects/rlwe/Rlwe.h"

#include "mlir/Pass/Pass.h"

namespace ringsmith::layout {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/layout/Passes.h.inc"

} // namespace ringsmith::layout
