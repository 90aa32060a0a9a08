// Translates ops in normal form, one for one, to instructions of the clear interpreter.

#include "dialects/fhe/Views.h"
#include "passes/fhe/Builder.h"
#include "passes/fhe/Passes.h"
#include "runtime/clear/Instruction.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/Path.h"

using namespace mlir;

namespace ringsmith::fhe {
namespace {

using Kind = clear::Instruction::Kind;
static_assert(clear::anyRows == ShapedType::kDynamic);

clear::Array arrayOf(Attribute attribute, bool exact) {
  const Numbers numbers(attribute);
  clear::Array array;
  array.shape = numbers.shape.vec();
  for (const Scalar number : numbers.list()) {
    // An assumption may leave one end open.
    if (exact || cast<ElementsAttr>(attribute).getElementType().isInteger())
      array.integers.push_back(
          static_cast<int64_t>(std::clamp(number.real(), -0x1p63L, 0x1p63L - 1)));
    if (exact)
      continue;
    array.real.push_back(static_cast<double>(number.real()));
    if (number.imag() != 0) {
      array.imaginary.resize(array.real.size());
      array.imaginary.back() = static_cast<double>(number.imag());
    }
  }
  return array;
}

void describeLinear(LinearOp op, clear::Instruction &step) {
  step.lists = {op.getCarried().vec(), op.getRows().vec(), op.getColumns().vec()};
  if (const int64_t repeated = LinearView(op).repeated; repeated >= 0)
    step.lists[0][repeated] = clear::repeatedAxis;
  clear::Array &weights = step.arrays.emplace_back();
  if (const auto integers = dyn_cast<DenseI64ArrayAttr>(op.getWeights()))
    weights.integers = integers.asArrayRef().vec();
  else
    weights.real = cast<DenseF64ArrayAttr>(op.getWeights()).asArrayRef().vec();
  weights.imaginary = op.getImaginary().value_or(ArrayRef<double>()).vec();
}

/// The file's name and the line. Its folder is none of the server's business.
std::string placeOf(Location location) {
  const auto place = location->findInstanceOf<FileLineColRange>();
  return place ? (llvm::sys::path::filename(place.getFilename().getValue()) + ":" +
                  Twine(place.getStartLine()))
                     .str()
               : "circuit";
}

void describe(Operation *op, bool exact, clear::Instruction &step) {
  step.kind =
      TypeSwitch<Operation *, Kind>(op)
          .Case([](AddOp) { return Kind::Add; })
          .Case([](ConjOp) { return Kind::Conjugate; })
          .Case([&](ConstantOp constant) {
            step.arrays = {arrayOf(constant.getValue(), exact)};
            return Kind::Constant;
          })
          .Case([&](LinearOp linear) {
            describeLinear(linear, step);
            return Kind::Linear;
          })
          .Case([&](ContractOp contract) {
            step.lists = {contract.getLhsLabels().vec(), contract.getRhsLabels().vec()};
            return Kind::Contract;
          })
          .Case([&](AssumeOp assume) {
            step.arrays = {arrayOf(assume.getLow(), exact), arrayOf(assume.getHigh(), exact)};
            step.text = placeOf(assume.getLoc());
            return Kind::Assume;
          })
          .Case([&](ApproximateOp function) {
            step.text = function.getFunction();
            return Kind::Function;
          })
          .DefaultUnreachable("the op is not in normal form");
}

} // namespace

clear::Program emitClearProgram(func::FuncOp circuit, ValueRange values) {
  DenseSet<Value> needed(values.begin(), values.end());
  for (Operation &op : llvm::reverse(circuit.front()))
    if (op.getNumResults() == 1 && needed.contains(op.getResult(0)))
      needed.insert_range(op.getOperands());

  clear::Code code;
  const bool exact = Arithmetic::of(circuit).exact;
  bool complex = false;
  bool computesPublicValues = false;
  DenseMap<Value, int64_t> numbers;
  const auto start = [&](Value value) -> clear::Instruction & {
    complex |= isa<ComplexType>(elementOf(value));
    if (auto polynomial = dyn_cast<PolynomialType>(elementOf(value)))
      code.polynomialLength = polynomial.getLength();
    numbers[value] = std::ssize(code.instructions);
    code.instructions.emplace_back().shape = shapeOf(value).vec();
    return code.instructions.back();
  };

  for (const BlockArgument argument : circuit.getArguments()) {
    if (isa<RankedTensorType>(argument.getType()) && ShapedType::isDynamicShape(shapeOf(argument)))
      code.dynamicInputs.push_back(argument.getArgNumber());
    if (needed.contains(argument))
      start(argument).lists = {{argument.getArgNumber()}};
  }
  for (Operation &op : circuit.front()) {
    if (op.getNumResults() != 1 || !needed.contains(op.getResult(0)))
      continue;
    clear::Instruction &step = start(op.getResult(0));
    for (const Value operand : op.getOperands())
      step.operands.push_back(numbers.at(operand));
    describe(&op, exact, step);
    computesPublicValues |= op.getNumOperands() > 0 && !isSecret(op.getResult(0));
  }
  using enum clear::Code::Numbers;
  const auto floats =
      computesPublicValues ? std::pair(LongReal, LongComplex) : std::pair(Real, Complex);
  code.numbers = exact ? Exact : complex ? floats.second : floats.first;
  for (const Value value : values)
    code.results.push_back(numbers.at(value));
  return clear::serialize(std::move(code));
}

} // namespace ringsmith::fhe
