// What the dialect conversions share.

#pragma once

#include "dialects/rs/Rs.h"

#include "mlir/Transforms/DialectConversion.h"

namespace ringsmith::rs {

/// Converts the types of loops and yields. `convertBounds`, if any, gives a loop's new `bounds`.
void addLoopConversion(const mlir::TypeConverter &types, mlir::RewritePatternSet &patterns,
                       mlir::ConversionTarget &target,
                       mlir::ArrayAttr (*convertBounds)(RepeatOp) = nullptr);

} // namespace ringsmith::rs
