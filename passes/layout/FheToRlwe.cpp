// Lowers secret arrays to batches of ciphertexts. Ops on public arrays stay, for the host to run.
//
// Padding is zero in every value, so it never reaches a result: products keep it zero, public
// addends are encoded with zeros there, and linear maps mask it.

#include "dialects/rs/Conversion.h"
#include "passes/layout/LinearLowering.h"
#include "passes/layout/Passes.h"
#include "passes/layout/PoolLowering.h"
#include "passes/layout/ProductLowering.h"

using namespace mlir;

namespace ringsmith::layout {

#define GEN_PASS_DEF_FHETORLWE
#include "passes/layout/Passes.h.inc"

namespace {

/// An array's shape and layout, with the element type that the user knows.
RankedTensorType declaredTypeOf(Value array, std::optional<Type> declared) {
  return cast<RankedTensorType>(array.getType()).clone(declared.value_or(fhe::elementOf(array)));
}

/// Whether a sum must stand in all the slots that it repeats over. Decryption reads only the first.
bool mustRepeat(Operation *op) {
  return !llvm::all_of(op->getUsers(), llvm::IsaPred<fhe::OutputOp>);
}

FailureOr<Value> lower(SlotBuilder &builder, fhe::InputOp op, ValueRange /*operands*/) {
  return rlwe::InputOp::create(builder, builder.ciphertexts(Packing(op.getType()).ciphertexts()),
                               op.getName(), declaredTypeOf(op, op.getDeclared()), op.getLowAttr(),
                               op.getHighAttr(), op.getColumnsAttr(), op.getPairsAttr(),
                               op.getClip(), nullptr, nullptr)
      .getResult();
}

template <typename Op>
  requires llvm::is_one_of<Op, fhe::LinearOp, fhe::MatrixOp, fhe::StencilOp>::value
FailureOr<Value> lower(SlotBuilder &builder, Op op, ValueRange operands) {
  return lowerLinear(builder, op, operands, mustRepeat(op));
}

FailureOr<Value> lower(SlotBuilder &builder, fhe::ProdOp op, ValueRange operands) {
  return lowerProduct(builder, op, operands[0], mustRepeat(op));
}

FailureOr<Value> lower(SlotBuilder &builder, fhe::PoolOp op, ValueRange operands) {
  return lowerPool(builder, op, operands[0], mustRepeat(op));
}

/// An operand lacks some labels, and so repeats over their slot bits: nothing has to move.
FailureOr<Value> lower(SlotBuilder &builder, fhe::ContractOp op, ValueRange operands) {
  const Packing result(op.getType());
  // The first operand is secret, and has each label that is summed.
  Layout labels = result.layout;
  for (auto [label, placement] :
       llvm::zip(op.getLhsLabels(), rs::layoutOf(op.getLhs().getType()).getAxes())) {
    labels.resize(std::max<size_t>(labels.size(), label + 1));
    labels[label] = placement;
  }
  Shape grid = result.grid(), rowStrides = result.strides();
  grid.resize(labels.size());
  rowStrides.resize(labels.size());

  const auto place = [&](unsigned side, ArrayRef<int64_t> axes) {
    Layout layout;
    for (const int64_t label : axes)
      layout.push_back(labels[label]);
    const Packing packing(fhe::shapeOf(op->getOperand(side)), layout);
    Shape strides(labels.size());
    for (auto [label, stride, count] : llvm::zip(axes, packing.strides(), packing.grid())) {
      strides[label] = stride;
      grid[label] = count;
    }
    const Value own = operands[side];
    return std::pair(rlwe::isCiphertext(own) ? own : builder.encode(own, packing), strides);
  };
  const auto [lhs, lhsStrides] = place(0, op.getLhsLabels());
  const auto [rhs, rhsStrides] = place(1, op.getRhsLabels());

  Products products;
  fhe::forEachIndex(grid, [&](ArrayRef<int64_t> index) {
    products.add(fhe::dot(index, rowStrides), fhe::dot(index, lhsStrides),
                 fhe::dot(index, rhsStrides));
  });
  const uint32_t kept = slotMask(result.layout);
  return builder.fold(builder.dot(result.ciphertexts(), lhs, rhs, products),
                      slotMask(labels) & ~kept, kept, mustRepeat(op));
}

/// The plaintexts of an array that broadcasts to `result`, and which of them goes with each
/// ciphertext. One serves all along a broadcast axis, unless that axis has padding to keep zero.
std::pair<Value, std::vector<int32_t>> encodeBeside(SlotBuilder &builder, Value array,
                                                    const Packing &result) {
  Packing plain = result;
  for (auto [extent, placement, own] : llvm::zip(plain.shape, plain.layout, fhe::shapeOf(array)))
    if (own == 1 && !placement.pads(extent)) {
      extent = 1;
      placement = {};
    }
  return {builder.encode(array, plain), broadcastIndices(plain, result)};
}

FailureOr<Value> lower(SlotBuilder &builder, fhe::AddOp op, ValueRange operands) {
  const auto [plaintexts, indices] = encodeBeside(builder, op.getRhs(), Packing(op.getType()));
  return rlwe::AddPlainOp::create(builder, operands[0].getType(), operands[0], plaintexts, indices,
                                  nullptr)
      .getResult();
}

FailureOr<Value> lower(SlotBuilder &builder, fhe::MaskOp op, ValueRange operands) {
  const Packing result(op.getType());
  if (llvm::equal(result.shape, result.layout,
                  [](int64_t extent, const Placement &own) { return !own.pads(extent); }))
    return operands[0];
  const auto [masks, indices] = encodeBeside(builder, op.getOne(), result);
  Products products;
  for (const int64_t i : llvm::seq(result.ciphertexts()))
    products.add(i, i, indices[i]);
  return builder.dot(result.ciphertexts(), operands[0], masks, products);
}

/// Each ciphertext's conjugate, or the sum of the two.
Value conjugate(SlotBuilder &builder, Value value, bool addsOwn) {
  std::vector<Rotation> terms;
  for (const int64_t i : llvm::seq(rlwe::batchOf(value))) {
    if (addsOwn)
      terms.push_back({i, i, 1});
    terms.push_back({i, i, builder.shared.slots.conjugation()});
  }
  return builder.rotate(rlwe::batchOf(value), value, terms);
}

FailureOr<Value> lower(SlotBuilder &builder, fhe::ConjOp /*op*/, ValueRange operands) {
  return builder.shared.ring.isExact() ? operands[0]
                                       : conjugate(builder, operands[0], /*addsOwn=*/false);
}

FailureOr<Value> lower(SlotBuilder &builder, fhe::SettleOp op, ValueRange operands) {
  const double tolerance = (1 - fhe::SettleOp::roundingInAllowed) * op.getAllowed();
  const std::vector<double> halves(rlwe::batchOf(operands[0]), 0.5);
  const Value cut = rlwe::AssumeOp::create(builder, operands[0].getType(), operands[0],
                                           builder.getF64FloatAttr(tolerance),
                                           builder.getDenseF64ArrayAttr(halves));
  return conjugate(builder, cut, /*addsOwn=*/true);
}

FailureOr<Value> lower(SlotBuilder &builder, fhe::AssumeOp op, ValueRange operands) {
  if (!op.getNumber() && !op.getAllowed())
    return operands[0];
  const FloatAttr tolerance =
      op.getAllowed() ? builder.getF64FloatAttr(op.getAllowedToNoise()) : nullptr;
  return rlwe::AssumeOp::create(builder, operands[0].getType(), operands[0], tolerance, nullptr)
      .getResult();
}

FailureOr<Value> lower(SlotBuilder &builder, fhe::PolyvalOp op, ValueRange operands) {
  if (op.getSteps().empty())
    return op.emitOpError("needs its steps");
  const FloatAttr radius =
      op.getBound() ? builder.getF64FloatAttr(static_cast<double>(op.getDomain().magnitude()))
                    : nullptr;
  return rlwe::PolynomialOp::create(builder, operands[0].getType(), operands[0],
                                    builder.getI64IntegerAttr(op.getCoefficients().size() - 1),
                                    radius, op.getSlopeAttr(), nullptr)
      .getResult();
}

/// Replaces an op by what `lower` builds for it, and hands on its bound and its steps.
template <typename Op>
class Lower : public OpConversionPattern<Op> {
public:
  Lower(const TypeConverter &types, MLIRContext *context, const SlotContext &shared)
      : OpConversionPattern<Op>(types, context), shared(shared) {}

  LogicalResult matchAndRewrite(Op op, typename Op::Adaptor adaptor,
                                ConversionPatternRewriter &rewriter) const override {
    SlotBuilder builder(op.getLoc(), rewriter, shared);
    const FailureOr<Value> lowered = lower(builder, op, adaptor.getOperands());
    if (failed(lowered))
      return failure();
    const Value result = *lowered;
    // A value that an op merely passes on keeps its own bounds, unless the user promises better.
    auto last = result.getDefiningOp<rlwe::CiphertextOpInterface>();
    if (op.getBound() && last &&
        (isa<fhe::AssumeOp>(op) || !llvm::is_contained(adaptor.getOperands(), result)))
      last.setBoundsAttr(boundsByCiphertext(op.getBoundAttr(), Packing(op.getType())));
    for (Region &steps : op->getRegions()) {
      rewriter.inlineRegionBefore(steps, last->getRegion(0), last->getRegion(0).end());
      if (failed(rewriter.convertRegionTypes(&last->getRegion(0), *this->getTypeConverter())))
        return failure();
    }
    rewriter.replaceOp(op, result);
    return success();
  }

private:
  const SlotContext &shared;
};

/// A witness that is far too large wraps around the modulus. If its slots are equal it is one
/// coefficient, which may well land near 0. Times arbitrary signs, it is 64 coefficients that would
/// all have to.
Value scatter(SlotBuilder &builder, Value witness, double weight) {
  constexpr uint64_t signs = 0x9e3779b97f4a7c15;
  const uint32_t period = std::min(64U, builder.shared.slots.count());
  const Patterns pattern{.span = BitField::covering(period - 1),
                         .bounds = {weight},
                         .digest = signs ^ llvm::bit_cast<uint64_t>(weight),
                         .entries = period,
                         .fill = [&](Patterns::Set set) {
                           for (uint32_t slot = 0; slot < period; ++slot)
                             set(0, slot, (signs >> slot & 1) != 0 ? weight : -weight);
                         }};
  return builder.times(witness, builder.encode(pattern));
}

class LowerOutput : public OpConversionPattern<fhe::OutputOp> {
public:
  LowerOutput(const TypeConverter &types, MLIRContext *context, const SlotContext &shared)
      : OpConversionPattern(types, context), shared(shared) {}

  LogicalResult matchAndRewrite(fhe::OutputOp op, OpAdaptor adaptor,
                                ConversionPatternRewriter &rewriter) const override {
    Value value = adaptor.getValue();
    FloatAttr tolerance = op.getNoiseToleranceAttr();
    if (op.getWitness()) {
      const double weight = 1 / *op.getThreshold();
      SlotBuilder builder(op.getLoc(), rewriter, shared);
      value = scatter(builder, value, weight);
      tolerance = builder.getF64FloatAttr(weight * tolerance.getValueAsDouble());
    }
    rewriter.replaceOpWithNewOp<rlwe::OutputOp>(
        op, op.getName(), value, declaredTypeOf(op.getValue(), op.getDeclared()),
        op.getWitness() ? 0 : op.getBoundBits(), tolerance, op.getLimitsAttr(), op.getWitnessAttr(),
        op.getRoundsAttr(), op.getHighWord());
    return success();
  }

private:
  const SlotContext &shared;
};

ArrayAttr lowerBounds(rs::RepeatOp loop) {
  SmallVector<Attribute> bounds;
  for (const Value result : loop.getResults())
    if (const Attribute bound = fhe::boundOf(result))
      bounds.push_back(boundsByCiphertext(bound, Packing(result.getType())));
  return bounds.empty() ? nullptr : ArrayAttr::get(loop.getContext(), bounds);
}

LogicalResult convert(rs::CircuitOp circuit, bool sketch) {
  if (failed(circuit.requirePacking()))
    return failure();
  TypeConverter types;
  types.addConversion([](Type type) -> Type {
    return rs::layoutOf(type)
               ? rlwe::CiphertextType::get(type.getContext(), Packing(type).ciphertexts())
               : type;
  });
  ConversionTarget target(*circuit.getContext());
  target.addLegalDialect<rlwe::RlweDialect>();
  target.addDynamicallyLegalDialect<fhe::FheDialect>(
      [&](Operation *op) { return types.isLegal(op); });

  const SlotContext shared(circuit, sketch);
  RewritePatternSet patterns(circuit.getContext());
  patterns.add<Lower<fhe::InputOp>, Lower<fhe::LinearOp>, Lower<fhe::MatrixOp>,
               Lower<fhe::StencilOp>, Lower<fhe::ProdOp>, Lower<fhe::ContractOp>, Lower<fhe::AddOp>,
               Lower<fhe::ConjOp>, Lower<fhe::AssumeOp>, Lower<fhe::PolyvalOp>,
               Lower<fhe::SettleOp>, Lower<fhe::MaskOp>, Lower<fhe::PoolOp>, LowerOutput>(
      types, circuit.getContext(), shared);
  rs::addLoopConversion(types, patterns, target, lowerBounds);
  if (failed(applyFullConversion(circuit, target, std::move(patterns),
                                 {.foldingMode = DialectConversionFoldingMode::Never})))
    return failure();

  const auto rotations = rs::opsOf<rlwe::KeySwitchOpInterface>(circuit);
  if (shared.ring.getCyclotomic() != 0 && !rotations.empty())
    return emitError(rotations.front()->getLoc(), "the slots of this ring do not rotate");
  return success();
}

struct FheToRlwe : impl::FheToRlweBase<FheToRlwe> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(convert(getOperation(), sketch)))
      signalPassFailure();
  }
};

} // namespace
} // namespace ringsmith::layout
