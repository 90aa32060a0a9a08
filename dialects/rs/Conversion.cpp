#include "dialects/rs/Conversion.h"

using namespace mlir;

namespace ringsmith::rs {
namespace {

struct ConvertRepeat : OpConversionPattern<RepeatOp> {
  ConvertRepeat(const TypeConverter &types, MLIRContext *context,
                ArrayAttr (*convertBounds)(RepeatOp))
      : OpConversionPattern(types, context), convertBounds(convertBounds) {}

  LogicalResult matchAndRewrite(RepeatOp op, OpAdaptor adaptor,
                                ConversionPatternRewriter &rewriter) const override {
    auto loop =
        RepeatOp::create(rewriter, op.getLoc(), adaptor.getFirsts().getTypes(), adaptor.getFirsts(),
                         op.getCount(), convertBounds ? convertBounds(op) : op.getBoundsAttr());
    rewriter.inlineRegionBefore(op.getRegion(), loop.getRegion(), loop.getRegion().end());
    rewriter.replaceOp(op, loop);
    return rewriter.convertRegionTypes(&loop.getRegion(), *getTypeConverter());
  }

  ArrayAttr (*convertBounds)(RepeatOp);
};

struct ConvertYield : OpConversionPattern<YieldOp> {
  using Base::Base;

  LogicalResult matchAndRewrite(YieldOp op, OpAdaptor adaptor,
                                ConversionPatternRewriter &rewriter) const override {
    rewriter.replaceOpWithNewOp<YieldOp>(op, adaptor.getValues());
    return success();
  }
};

} // namespace

void addLoopConversion(const TypeConverter &types, RewritePatternSet &patterns,
                       ConversionTarget &target, ArrayAttr (*convertBounds)(RepeatOp)) {
  patterns.add<ConvertRepeat>(types, patterns.getContext(), convertBounds);
  patterns.add<ConvertYield>(types, patterns.getContext());
  target.addLegalOp<CircuitOp>();
  target.addDynamicallyLegalOp<RepeatOp, YieldOp>([&](Operation *op) { return types.isLegal(op); });
}

} // namespace ringsmith::rs
