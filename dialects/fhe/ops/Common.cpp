#include "dialects/fhe/ops/Common.h"

#include "dialects/rs/Tables.h"

#include "llvm/Support/Path.h"

using namespace mlir;

namespace ringsmith::fhe {

bool broadcasts(ArrayRef<int64_t> from, ArrayRef<int64_t> to) {
  return llvm::equal(from, to, [](int64_t a, int64_t b) { return a == 1 || a == b; });
}

bool allWithin(ArrayRef<int64_t> numbers, int64_t first, int64_t end) {
  return llvm::all_of(numbers, [&](int64_t number) { return first <= number && number < end; });
}

LogicalResult verifyArray(Operation *op) {
  const Value result = op->getResult(0);
  if (!isa<RealType, ComplexType, IntType, BitType, ModType, PolynomialType>(elementOf(result)))
    return op->emitOpError("must give elements of an fhe type");
  if (llvm::is_contained(shapeOf(result), 0))
    return op->emitOpError("must not give an empty array");
  if (llvm::any_of(op->getOperands(), isSecret) && !isSecret(result))
    return op->emitOpError("must give a secret, since it reads one");

  const DenseElementsAttr bound = boundOf(result);
  if (bound && !broadcasts(bound.getType().getShape(), shapeOf(result)))
    return op->emitOpError("has a bound that does not broadcast to its result");
  rs::CircuitOp circuit = rs::circuitOf(op);
  if (!isSecret(result) || !circuit || !circuit.getPacking())
    return success();
  if (!rs::layoutOf(result.getType()))
    return op->emitOpError("needs a layout, since its circuit has a packing");
  if (!bound && !arithmeticOf(result).exact)
    return op->emitOpError("needs a bound, since its circuit has a packing");
  return success();
}

LogicalResult verifyElementwise(Operation *op) {
  if (shapeOf(op->getOperand(0)) != shapeOf(op->getResult(0)))
    return op->emitOpError("must keep its operand's shape");
  return success();
}

LogicalResult verifyBinary(Operation *op) {
  for (const Value operand : op->getOperands())
    if (!broadcasts(shapeOf(operand), shapeOf(op->getResult(0))))
      return op->emitOpError("has an operand that does not broadcast to the result");
  return success();
}

LogicalResult verifyReduction(Operation *op, ArrayRef<int64_t> axes) {
  const ArrayRef<int64_t> input = shapeOf(op->getOperand(0));
  SmallVector<int64_t> kept;
  for (auto [axis, extent] : llvm::enumerate(input)) {
    if (!llvm::is_contained(axes, static_cast<int64_t>(axis)))
      kept.push_back(extent);
    else if (ShapedType::isDynamic(extent))
      return op->emitOpError("cannot sum a dynamic axis");
  }
  if (kept.size() + axes.size() != input.size() || ArrayRef(kept) != shapeOf(op->getResult(0)))
    return op->emitOpError("must drop distinct axes of its operand, and keep the others");
  return success();
}

LogicalResult verifyNumbers(Operation *op, ElementsAttr numbers) {
  Type element = numbers.getElementType();
  if (auto complex = dyn_cast<mlir::ComplexType>(element))
    element = complex.getElementType();
  if (!element.isF64() && !numbers.getElementType().isInteger(64))
    return op->emitOpError("needs numbers of type f64, complex<f64> or i64");
  return success();
}

LogicalResult verifyNoBits(Operation *op) {
  if (isa<BitType>(elementOf(op->getResult(0))))
    return op->emitOpError("cannot give bits");
  return success();
}

Table<Range> between(Attribute lows, Attribute highs) {
  const bool whole = cast<ElementsAttr>(lows).getElementType().isInteger();
  return zipTables(Numbers(lows).table(), Numbers(highs).table(), [&](Scalar low, Scalar high) {
    return Range{.low = low.real(), .high = high.real(), .whole = whole};
  });
}

std::string placeOf(Operation *op) {
  const auto place = op->getLoc()->findInstanceOf<FileLineColRange>();
  const StringRef file = place ? place.getFilename().getValue() : "circuit";
  // The file's folder is none of the server's business. A model's node has no line, and no folder.
  return place && place.getStartLine()
             ? (llvm::sys::path::filename(file) + ":" + Twine(place.getStartLine())).str()
             : file.str();
}

clear::Array clearArrayOf(Operation *op, Attribute attribute) {
  const bool exact = arithmeticOf(op->getResult(0)).exact;
  const Numbers numbers(attribute);
  clear::Array array;
  array.shape = numbers.shape.vec();
  const bool integers = exact || cast<ElementsAttr>(attribute).getElementType().isInteger();
  const int64_t count = sizeOf(numbers.shape);
  array.integers.reserve(integers ? count : 0);
  array.real.reserve(exact ? 0 : count);
  for (const int64_t offset : llvm::seq(count)) {
    const Scalar number = numbers[offset];
    // An assumption may leave one end open.
    if (integers)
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

} // namespace ringsmith::fhe
