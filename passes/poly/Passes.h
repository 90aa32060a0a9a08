// The passes that bring ciphertexts down to the kernels' arithmetic.

#pragma once

#include "dialects/poly/Poly.h"

#include "mlir/Pass/Pass.h"

namespace ringsmith::poly {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/poly/Passes.h.inc"

} // namespace ringsmith::poly
