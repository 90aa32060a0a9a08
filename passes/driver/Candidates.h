// The schemes, rings and plaintext spaces that could serve a circuit in normal form.

#pragma once

#include "dialects/rs/Setting.h"

namespace ringsmith {

/// Those of one ring degree. Fails, with a diagnostic, if the options rule out all.
mlir::FailureOr<std::vector<rs::Setting>> candidateSettings(rs::CircuitOp circuit, uint32_t degree);

/// Whether packings are worth trying that give the server more work, for smaller files.
bool savesBytes(rs::OptionsAttr options);

/// The orders of axes that the options allow.
llvm::SmallVector<AxisOrder> candidateOrders(rs::CircuitOp circuit);

/// Whether the circuit's results come out right when it is computed in `plain`.
bool computesRightIn(rs::CircuitOp circuit, const PlainSpace &plain);

} // namespace ringsmith
