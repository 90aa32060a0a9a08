// Translates ops in normal form, one for one, to instructions of the clear interpreter.

#include "passes/fhe/Passes.h"

using namespace mlir;

namespace ringsmith::fhe {
namespace {

using Kind = clear::Instruction::Kind;
static_assert(clear::anyRows == ShapedType::kDynamic);

class Translator {
public:
  Translator(rs::CircuitOp circuit, ValueRange values) : needed(values.begin(), values.end()) {
    for (Operation &op : llvm::reverse(*circuit.getBody()))
      if (isNeeded(op))
        needed.insert_range(rs::readsOf(&op));

    for (auto [number, input] : llvm::enumerate(circuit.getOps<rs::InputOpInterface>())) {
      const Value value = input->getResult(0);
      if (isa<RankedTensorType>(value.getType()) && ShapedType::isDynamicShape(shapeOf(value)))
        code.dynamicInputs.push_back(static_cast<int64_t>(number));
      if (needed.contains(value))
        add(value, {}).lists = {{static_cast<int64_t>(number)}};
    }
    for (Operation &op : *circuit.getBody())
      if (isNeeded(op) && !isa<InputOp>(op))
        translate(op);
    for (const Value value : values)
      code.results.push_back(numbers.at(value));
    if (!element)
      element = circuit.getRingAttr().isExact() ? Type(IntType::get(circuit.getContext()))
                                                : RealType::get(circuit.getContext());
  }

  clear::Program finish() {
    using enum clear::Code::Numbers;
    const auto floats =
        computesPublicValues ? std::pair(LongReal, LongComplex) : std::pair(Real, Complex);
    code.numbers = isa<RealType>(element)      ? floats.first
                   : isa<ComplexType>(element) ? floats.second
                                               : Exact;
    if (auto polynomial = dyn_cast<PolynomialType>(element))
      code.polynomialLength = polynomial.getLength();
    return clear::serialize(code);
  }

private:
  bool isNeeded(Operation &op) const {
    return llvm::any_of(op.getResults(), [&](Value result) { return needed.contains(result); });
  }

  clear::Instruction &add(ValueRange operands) {
    clear::Instruction &instruction = code.instructions.emplace_back();
    for (const Value operand : operands)
      instruction.operands.push_back(numbers.at(operand));
    return instruction;
  }

  clear::Instruction &add(Value value, ValueRange operands) {
    numbers[value] = std::ssize(code.instructions);
    // The diagonals of a complex circuit may be real.
    if (!isa_and_present<ComplexType, PolynomialType>(element))
      element = elementOf(value);
    clear::Instruction &instruction = add(operands);
    instruction.shape = shapeOf(value).vec();
    return instruction;
  }

  void translate(Operation &op) {
    if (auto loop = dyn_cast<rs::RepeatOp>(op))
      return translate(loop);
    cast<ClearOpInterface>(op).describeInClear(add(op.getResult(0), op.getOperands()));
    // A linear op with no bound came after the analyses, and only puts diagonals' weights in place.
    const bool isExact = isa<LinearOp>(op) && !boundOf(op.getResult(0));
    computesPublicValues |= op.getNumOperands() > 0 && !isSecret(op.getResult(0)) && !isExact;
  }

  void translate(rs::RepeatOp loop) {
    const int64_t firstState = std::ssize(code.instructions);
    for (auto [first, state, result] :
         llvm::zip(loop.getFirsts(), loop.getStates(), loop.getResults())) {
      numbers[result] = std::ssize(code.instructions);
      add(state, first).kind = Kind::State;
    }
    for (Operation &op : loop.getBody()->without_terminator())
      translate(op);
    clear::Instruction &end = add(loop.getNexts());
    end.kind = Kind::Repeat;
    end.lists = {{static_cast<int64_t>(loop.getCount()), firstState}};
  }

  clear::Code code;
  /// That of the values. With none, the ring tells whether they would be exact.
  Type element;
  DenseSet<Value> needed;
  DenseMap<Value, int64_t> numbers;
  bool computesPublicValues = false;
};

} // namespace

clear::Program emitClearProgram(rs::CircuitOp circuit, ValueRange values) {
  return Translator(circuit, values).finish();
}

} // namespace ringsmith::fhe
