// The schemes, rings and plaintext spaces that could serve a circuit in normal form.

#pragma once

#include "passes/schemes/Setting.h"

namespace ringsmith {

/// Those of one ring degree. Fails, with a diagnostic, if the options rule out all.
mlir::FailureOr<std::vector<Setting>> candidateSettings(mlir::ModuleOp module, uint32_t degree);

/// Whether the circuit's results come out right when it is computed in `plain`.
bool computesRightIn(mlir::ModuleOp module, const PlainSpace &plain);

} // namespace ringsmith
