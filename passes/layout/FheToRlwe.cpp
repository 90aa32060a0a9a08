// Lowers secret arrays to batches of ciphertexts. Ops on public arrays stay, for the host to run.
//
// Padding is zero in every value, so it never reaches a result: products keep it zero, public
// addends are encoded with zeros there, and linear maps mask it.

#include "dialects/fhe/Views.h"
#include "passes/layout/LinearLowering.h"
#include "passes/layout/Passes.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace ringsmith::layout {

#define GEN_PASS_DEF_FHETORLWE
#include "passes/layout/Passes.h.inc"

namespace {

/// An operand lacks some labels, and so repeats over their slot bits: nothing has to move.
Value lowerContraction(SlotBuilder &builder, fhe::ContractOp op, Value lhs, Value rhs,
                       bool repeat) {
  const Packing result(op);
  const Layout labels = readLayout(op->getAttr(layoutAttrName));
  Shape grid = result.grid();
  grid.resize(labels.size());
  std::vector<int64_t> rowStrides = result.strides();
  rowStrides.resize(labels.size());

  const auto place = [&](Value array, ArrayRef<int64_t> axes, Value &lowered) {
    Layout layout;
    for (const int64_t label : axes)
      layout.push_back(labels[label]);
    const Packing packing(fhe::shapeOf(array), layout);
    std::vector<int64_t> strides(labels.size());
    for (auto [label, stride, count] : llvm::zip(axes, packing.strides(), packing.grid())) {
      strides[label] = stride;
      grid[label] = count;
    }
    if (!lowered)
      lowered = builder.encode(array, packing);
    return strides;
  };
  const std::vector<int64_t> lhsStrides = place(op.getLhs(), op.getLhsLabels(), lhs);
  const std::vector<int64_t> rhsStrides = place(op.getRhs(), op.getRhsLabels(), rhs);

  Products products;
  forEachIndex(grid, [&](ArrayRef<int64_t> index) {
    products.add(offsetOf(index, rowStrides), offsetOf(index, lhsStrides),
                 offsetOf(index, rhsStrides));
  });
  const uint32_t kept = slotMask(result.layout);
  return builder.fold(builder.dot(result.ciphertexts(), lhs, rhs, products),
                      slotMask(labels) & ~kept, kept, repeat);
}

/// One plaintext serves all along a broadcast axis, unless that axis has padding to keep zero.
Value lowerAddition(SlotBuilder &builder, fhe::AddOp op, Value input) {
  const Packing result(op);
  Packing plain = result;
  for (auto [extent, placement, own] :
       llvm::zip(plain.shape, plain.layout, fhe::shapeOf(op.getRhs())))
    if (own == 1 && placement.slot(extent) == 0) {
      extent = 1;
      placement = {};
    }
  std::vector<int64_t> strides = plain.strides();
  for (auto [stride, extent] : llvm::zip(strides, plain.shape))
    stride = extent > 1 ? stride : 0;

  std::vector<int32_t> indices;
  forEachIndex(result.grid(), [&](ArrayRef<int64_t> index) {
    indices.push_back(static_cast<int32_t>(offsetOf(index, strides)));
  });
  const Type type = rlwe::CiphertextType::get(op.getContext(), result.ciphertexts(), 1, 0, false);
  return rlwe::AddPlainOp::create(builder, type, input, builder.encode(op.getRhs(), plain),
                                  indices);
}

Value lowerConjugation(SlotBuilder &builder, Value input) {
  if (builder.scheme.setting.plain.exact())
    return input;
  std::vector<Rotation> terms;
  terms.reserve(rlwe::batchOf(input));
  for (int64_t i = 0; i < rlwe::batchOf(input); ++i)
    terms.push_back({i, i, builder.slots.conjugation()});
  return builder.rotate(rlwe::batchOf(input), input, terms);
}

class Lowering {
public:
  explicit Lowering(ModuleOp module) : circuit(circuitOf(module)), scheme(makeScheme(module)) {}

  LogicalResult run() {
    Block &body = circuit.front();
    const unsigned count = body.getNumArguments();
    std::vector<Operation *> secretOps;
    for (Operation &op : body)
      if (op.getNumResults() == 1 && fhe::isSecret(op.getResult(0)))
        secretOps.push_back(&op);

    for (unsigned i = 0; i < count; ++i)
      lowerArgument(body.getArgument(i));
    for (Operation *op : secretOps)
      if (failed(lower(op)))
        return failure();
    for (OpOperand &operand : body.getTerminator()->getOpOperands()) {
      for (const NamedAttribute attribute : describe(operand.get()))
        circuit.setResultAttr(operand.getOperandNumber(), attribute.getName(),
                              attribute.getValue());
      operand.set(lowered[operand.get()]);
    }

    for (Operation *op : llvm::reverse(secretOps))
      op->erase();
    for (unsigned i = 0; i < count; ++i)
      circuit.removeArgAttr(i, layoutAttrName);
    adoptLoweredArguments(circuit, lowered);

    auto rotations = circuit.getOps<rlwe::RotateOp>();
    if (scheme->setting.ring.cyclotomic != 0 && !rotations.empty())
      return emitError((*rotations.begin()).getLoc(), "the slots of this ring do not rotate");
    return success();
  }

private:
  std::array<NamedAttribute, 2> describe(Value value) {
    MLIRContext *context = circuit.getContext();
    return {
        NamedAttribute(rlwe::shapeAttrName, DenseI64ArrayAttr::get(context, fhe::shapeOf(value))),
        NamedAttribute(rlwe::layoutAttrName, getLayoutAttr(context, Packing(value).layout))};
  }

  void lowerArgument(BlockArgument argument) {
    if (!fhe::isSecret(argument))
      return;
    const Packing packing(argument);
    const unsigned number = argument.getArgNumber();
    for (const NamedAttribute attribute : describe(argument))
      circuit.setArgAttr(number, attribute.getName(), attribute.getValue());
    if (const Attribute bounds = circuit.removeArgAttr(number, "fhe.bound"))
      circuit.setArgAttr(number, rlwe::boundAttrName, boundsByCiphertext(bounds, packing));
    lowered[argument] = circuit.front().addArgument(
        rlwe::CiphertextType::get(circuit.getContext(), packing.ciphertexts(), 1, 0, false),
        argument.getLoc());
  }

  LogicalResult lower(Operation *op) {
    SlotBuilder builder(op, *scheme);
    const Operation *before = op->getPrevNode();
    const auto inputs =
        llvm::map_to_vector(op->getOperands(), [&](Value value) { return lowered.lookup(value); });
    const bool repeat = !llvm::all_of(op->getUsers(), llvm::IsaPred<func::ReturnOp>);
    const FailureOr<Value> result =
        llvm::TypeSwitch<Operation *, FailureOr<Value>>(op)
            .Case(
                [&](fhe::LinearOp linear) { return lowerLinear(builder, linear, inputs, repeat); })
            .Case([&](fhe::ContractOp contract) {
              return lowerContraction(builder, contract, inputs[0], inputs[1], repeat);
            })
            .Case([&](fhe::AddOp add) { return lowerAddition(builder, add, inputs[0]); })
            .Case([&](fhe::ConjOp) { return lowerConjugation(builder, inputs[0]); })
            .Case([&](fhe::AssumeOp) { return inputs[0]; })
            .Default([](Operation *other) { return other->emitOpError("is not in normal form"); });
    if (failed(result))
      return failure();
    lowered[op->getResult(0)] = *result;

    // A value that an op merely passes on keeps its own bound, unless the user promises a better.
    Operation *last = result->getDefiningOp();
    const bool isNew = op->getPrevNode() != before && last == op->getPrevNode();
    if (const Attribute bounds = op->getAttr("fhe.bound");
        bounds && (isNew || (last && isa<fhe::AssumeOp>(op))))
      last->setAttr(rlwe::boundAttrName, boundsByCiphertext(bounds, Packing(op->getResult(0))));
    return success();
  }

  func::FuncOp circuit;
  std::unique_ptr<Scheme> scheme;
  DenseMap<Value, Value> lowered;
};

struct FheToRlwe : impl::FheToRlweBase<FheToRlwe> {
  void runOnOperation() override {
    if (failed(Lowering(getOperation()).run()))
      signalPassFailure();
  }
};

} // namespace
} // namespace ringsmith::layout
