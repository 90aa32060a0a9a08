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
                         op.getCount(), convertBounds ? convertBounds(op) : op.getBoundsAttr(),
                         op.getLevelsAttr(), op.getCarriedRounds());
    rewriter.inlineRegionBefore(op.getRegion(), loop.getRegion(), loop.getRegion().end());
    rewriter.replaceOp(op, loop);
    return rewriter.convertRegionTypes(&loop.getRegion(), *getTypeConverter());
  }

  ArrayAttr (*convertBounds)(RepeatOp);
};

struct ConvertProcedure : OpConversionPattern<ProcedureOp> {
  using Base::Base;

  LogicalResult matchAndRewrite(ProcedureOp op, OpAdaptor /*adaptor*/,
                                ConversionPatternRewriter &rewriter) const override {
    auto procedure = ProcedureOp::create(rewriter, op.getLoc(), op.getType(), op.getBoundAttr());
    rewriter.inlineRegionBefore(op.getRegion(), procedure.getRegion(), procedure.getRegion().end());
    rewriter.replaceOp(op, procedure);
    return rewriter.convertRegionTypes(&procedure.getRegion(), *getTypeConverter());
  }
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
  patterns.add<ConvertProcedure, ConvertYield>(types, patterns.getContext());
  target.addLegalOp<CircuitOp, CallOp>();
  target.addDynamicallyLegalOp<ProcedureOp>(
      [&](ProcedureOp op) { return types.isLegal(&op.getRegion()); });
  target.addDynamicallyLegalOp<RepeatOp, YieldOp>([&](Operation *op) { return types.isLegal(op); });
}

} // namespace ringsmith::rs
