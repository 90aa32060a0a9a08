// What each fhe op asks of its shapes and attributes.

#include "dialects/fhe/Views.h"

using namespace mlir;

namespace ringsmith::fhe {
namespace {

bool broadcasts(ArrayRef<int64_t> from, ArrayRef<int64_t> to) {
  return from.size() == to.size() && llvm::all_of(llvm::zip(from, to), [](auto extents) {
           return std::get<0>(extents) == 1 || std::get<0>(extents) == std::get<1>(extents);
         });
}

/// The rules for every op.
LogicalResult verifyResult(Operation *op) {
  const Value result = op->getResult(0);
  if (!isa<RealType, ComplexType, IntType, BitType, ModType, PolynomialType>(elementOf(result)))
    return op->emitOpError("must give elements of an fhe type");
  if (llvm::is_contained(shapeOf(result), 0))
    return op->emitOpError("must not give an empty array");
  if (llvm::any_of(op->getOperands(), isSecret) && !isSecret(result))
    return op->emitOpError("must give a secret, since it reads one");
  if (isa<BitType>(elementOf(result)) && isa<ContractOp, PolyvalOp, LinearOp>(op))
    return op->emitOpError("cannot give bits");
  return success();
}

LogicalResult verifyElementwise(Operation *op) {
  if (shapeOf(op->getOperand(0)) != shapeOf(op->getResult(0)))
    return op->emitOpError("must keep its operand's shape");
  return verifyResult(op);
}

LogicalResult verifyBinary(Operation *op) {
  for (const Value operand : op->getOperands())
    if (!broadcasts(shapeOf(operand), shapeOf(op->getResult(0))))
      return op->emitOpError("has an operand that does not broadcast to the result");
  return verifyResult(op);
}

LogicalResult verifyNumbers(Operation *op, ElementsAttr numbers) {
  Type element = numbers.getElementType();
  if (auto complex = dyn_cast<mlir::ComplexType>(element))
    element = complex.getElementType();
  if (!element.isF64() && !numbers.getElementType().isInteger(64))
    return op->emitOpError("needs numbers of type f64, complex<f64> or i64");
  return success();
}

LogicalResult verifyCarried(Operation *op, ArrayRef<int64_t> carried) {
  const ArrayRef<int64_t> shape = shapeOf(op->getResult(0));
  if (carried.size() != op->getNumOperands() * shape.size())
    return op->emitOpError("needs one carried entry for each operand and result axis");
  for (auto [number, operand] : llvm::enumerate(op->getOperands())) {
    SmallVector<int64_t> unclaimed(shapeOf(operand));
    for (auto [axis, from] : llvm::enumerate(carried.slice(number * shape.size(), shape.size()))) {
      if ((from == -1) != (carried[axis] == -1))
        return op->emitOpError("must carry axis ") << axis << " from every operand or from none";
      if (from == -1)
        continue;
      if (from < 0 || from >= std::ssize(unclaimed) || unclaimed[from] != shape[axis])
        return op->emitOpError("must carry axis ") << axis << " from a distinct axis of its extent";
      unclaimed[from] = 0;
    }
    if (ShapedType::isDynamicShape(unclaimed))
      return op->emitOpError("must carry a dynamic axis");
  }
  return verifyResult(op);
}

bool allWithin(ArrayRef<int64_t> numbers, int64_t first, int64_t end) {
  return llvm::all_of(numbers, [&](int64_t number) { return first <= number && number < end; });
}

} // namespace

LogicalResult AddOp::verify() { return verifyBinary(*this); }
LogicalResult SubOp::verify() { return verifyBinary(*this); }
LogicalResult MulOp::verify() { return verifyBinary(*this); }
LogicalResult ConjOp::verify() { return verifyElementwise(*this); }

LogicalResult DivOp::verify() {
  if (!getRhs().getDefiningOp<ConstantOp>())
    return emitOpError("must divide by a constant");
  return verifyBinary(*this);
}

LogicalResult ConstantOp::verify() {
  ArrayRef<int64_t> shape = getValue().getShapedType().getShape();
  auto polynomial = dyn_cast<PolynomialType>(elementOf(*this));
  if (polynomial && shape.size() > shapeOf(*this).size() && shape.back() == polynomial.getLength())
    shape = shape.drop_back();
  if (shape != shapeOf(*this))
    return emitOpError("must have its value's shape");
  return success(succeeded(verifyNumbers(*this, getValue())) && succeeded(verifyResult(*this)));
}

LogicalResult SumOp::verify() {
  const ArrayRef<int64_t> input = shapeOf(getInput());
  SmallVector<int64_t> kept;
  for (auto [axis, extent] : llvm::enumerate(input)) {
    if (!llvm::is_contained(getAxes(), static_cast<int64_t>(axis)))
      kept.push_back(extent);
    else if (ShapedType::isDynamic(extent))
      return emitOpError("cannot sum a dynamic axis");
  }
  if (kept.size() + getAxes().size() != input.size() || ArrayRef(kept) != shapeOf(*this))
    return emitOpError("must drop distinct axes of its operand, and keep the others");
  return verifyResult(*this);
}

LogicalResult ContractOp::verify() {
  const ArrayRef<int64_t> shape = shapeOf(*this);
  llvm::SmallDenseMap<int64_t, int64_t> extents;
  for (auto [axis, extent] : llvm::enumerate(shape))
    extents[static_cast<int64_t>(axis)] = extent;
  for (auto [operand, labels] :
       {std::pair(getLhs(), getLhsLabels()), std::pair(getRhs(), getRhsLabels())}) {
    if (labels.size() != shapeOf(operand).size())
      return emitOpError("needs one label for each axis of an operand");
    for (auto [label, extent] : llvm::zip(labels, shapeOf(operand))) {
      if (label < 0 || llvm::count(labels, label) > 1)
        return emitOpError("has a negative or repeated label");
      if (extents.try_emplace(label, extent).first->second != extent)
        return emitOpError("gives label ") << label << " two extents";
    }
  }
  for (auto [label, extent] : extents) {
    const auto holders = llvm::count(getLhsLabels(), label) + llvm::count(getRhsLabels(), label);
    const bool summed = label >= std::ssize(shape);
    if (holders < (summed ? 2 : 1))
      return emitOpError("needs label ")
             << label << (summed ? " in both operands" : " in an operand");
    if (summed && ShapedType::isDynamic(extent))
      return emitOpError("cannot sum a dynamic axis");
  }
  return verifyResult(*this);
}

LogicalResult GatherOp::verify() {
  if (failed(verifyCarried(*this, getCarried())))
    return failure();
  const LinearView view(*this);
  if (!getInputs().empty() && std::ssize(getIndices()) != view.result.size)
    return emitOpError("needs one index for each active element of the result");
  if (!allWithin(getIndices(), -1, view.columns))
    return emitOpError("has an index out of range");
  return success();
}

LogicalResult LinearOp::verify() {
  if (failed(verifyCarried(*this, getCarried())))
    return failure();
  const ArrayRef<int64_t> rows = getRows();
  const ArrayRef<int64_t> columns = getColumns();
  if (columns.size() != rows.size() ||
      cast<DenseArrayAttr>(getWeights()).size() != std::ssize(rows) ||
      (getImaginary() && getImaginary()->size() != rows.size()) ||
      (getErrors() && getErrors()->size() != rows.size()))
    return emitOpError("needs as many rows as columns and weights");
  const LinearView view(*this);
  if (!allWithin(rows, 0, view.result.size) || !allWithin(columns, 0, view.columns))
    return emitOpError("has a term out of range");
  for (size_t k = 1; k < rows.size(); ++k)
    if (std::pair(rows[k - 1], columns[k - 1]) >= std::pair(rows[k], columns[k]))
      return emitOpError("must sort its terms, and repeat none");
  return success();
}

LogicalResult PolyvalOp::verify() {
  if (getCoefficients().getShapedType().getRank() != 1 || getCoefficients().empty())
    return emitOpError("needs a list of coefficients");
  if (getUseful() && getUseful()->size() != 2)
    return emitOpError("needs both ends of the useful interval");
  return success(succeeded(verifyNumbers(*this, getCoefficients())) &&
                 succeeded(verifyElementwise(*this)));
}

LogicalResult ApproximateOp::verify() {
  if (getDegree() && getDegreeAttr().getInt() < 0)
    return emitOpError("cannot have a negative degree");
  return verifyElementwise(*this);
}

LogicalResult LookupOp::verify() {
  const ArrayRef<int64_t> input = shapeOf(getInput());
  const ArrayRef<int64_t> table = getTable().getShapedType().getShape();
  if (input.empty() || table.empty() || !allWithin(input.back(), 1, 17) ||
      table.front() != int64_t{1} << input.back())
    return emitOpError("needs a table of 2^k rows for k bits on the last axis");
  SmallVector<int64_t> shape(input.drop_back());
  llvm::append_range(shape, table.drop_front());
  if (ArrayRef(shape) != shapeOf(*this))
    return emitOpError("must have the table's further axes in place of the bits'");
  return success(succeeded(verifyNumbers(*this, getTable())) && succeeded(verifyResult(*this)));
}

LogicalResult AssumeOp::verify() {
  for (const ElementsAttr end : {getLow(), getHigh()}) {
    if (!broadcasts(end.getShapedType().getShape(), shapeOf(getInput())))
      return emitOpError("has a range that does not broadcast to its operand");
    if (failed(verifyNumbers(*this, end)))
      return failure();
  }
  return verifyElementwise(*this);
}

} // namespace ringsmith::fhe
