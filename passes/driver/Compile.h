// The whole compiler, from a traced circuit to the files of docs/compiler-interface.md.

#pragma once

#include "passes/fhe/Passes.h"

#include <map>

namespace ringsmith {

void registerDialects(mlir::DialectRegistry &registry);

/// The contents of each file, by name.
using Files = std::map<std::string, std::vector<uint8_t>>;

/// `manifest` is the text of an earlier one to follow, or empty. Fails with a diagnostic.
mlir::FailureOr<Files> compile(mlir::OwningOpRef<rs::CircuitOp> circuit, llvm::StringRef manifest,
                               const fhe::Sampler &sampler);

} // namespace ringsmith
