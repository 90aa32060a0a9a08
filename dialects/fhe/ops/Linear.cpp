// fhe.linear, and its other forms: fhe.gather, whose weights are all 1; fhe.matrix, which is dense;
// and fhe.stencil, whose weights repeat.

#include "dialects/fhe/ops/Common.h"

using namespace mlir;

namespace ringsmith::fhe {
namespace {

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
  return success();
}

/// Shares out the terms of a gather or a linear op, `termAt(k)` for k below `count`.
template <typename Op, typename TermAt>
std::vector<Piece> splitByOperand(Op op, size_t count, const TermAt &termAt) {
  const LinearView view(op);
  std::vector<Piece> pieces;
  for (auto [input, side] : llvm::zip(op.getInputs(), view.operands)) {
    Axes axes = side.carried;
    if (view.repeated >= 0)
      axes[view.repeated] = LinearMap::repeated;
    pieces.push_back({input, LinearMap(shapeOf(input), shapeOf(op), axes)});
  }
  for (size_t k = 0; k < count; ++k) {
    Term term = termAt(k);
    if (term.column < 0)
      continue;
    const size_t operand = view.operandOf(term.column);
    term.column -= view.operands[operand].offset;
    pieces[operand].map.terms.push_back(term);
  }
  return pieces;
}

/// Moves the sums that `piece` takes into its value, a contract, where both factors have the axis.
bool sinkSums(Piece &piece) {
  auto contract = piece.value.getDefiningOp<ContractOp>();
  if (!contract)
    return false;
  Axes left(contract.getLhsLabels());
  Axes right(contract.getRhsLabels());
  const auto before = std::ssize(piece.map.from);
  for (int64_t axis = before - 1; axis >= 0; --axis) {
    const auto rank = std::ssize(piece.map.from);
    if (llvm::is_contained(left, axis) && llvm::is_contained(right, axis) &&
        piece.map.dropSummedAxis(axis))
      for (int64_t &label : llvm::concat<int64_t>(left, right))
        label = label == axis ? rank - 1 : label - (axis < label && label < rank ? 1 : 0);
  }
  if (std::ssize(piece.map.from) == before)
    return false;
  piece.value = Builder(contract).contract(contract.getLhs(), left, contract.getRhs(), right,
                                           std::ssize(piece.map.from));
  return true;
}

/// Moves a fraction that all the weights of `piece` share, but for their signs, into its value: a
/// secret polynomial, or a product with a public factor.
bool sinkFactor(Piece &piece) {
  if (piece.map.hasWholeWeights() || !isSecret(piece.value))
    return false;
  const Scalar factor = piece.map.terms.front().weight;
  if (llvm::any_of(piece.map.terms, [&](const Term &term) {
        return term.weight != factor && term.weight != -factor;
      }))
    return false;
  if (auto polyval = piece.value.getDefiningOp<PolyvalOp>()) {
    std::vector<Scalar> coefficients = Numbers(polyval.getCoefficients()).list();
    for (Scalar &coefficient : coefficients)
      coefficient *= factor;
    polyval.setCoefficientsAttr(Builder(polyval).list(coefficients));
  } else if (auto contract = piece.value.getDefiningOp<ContractOp>();
             contract && !isSecret(contract.getRhs())) {
    contract.getRhsMutable().assign(Builder(contract).affine(contract.getRhs(), factor));
  } else {
    return false;
  }
  for (Term &term : piece.map.terms) {
    term.weight = term.weight == factor ? 1 : -1;
    term.error /= static_cast<double>(std::abs(factor));
  }
  return true;
}

/// Whether the elements `a` and `b` of the `active` axes of `shape` vary along different axes.
bool varyApart(ArrayRef<int64_t> a, ArrayRef<int64_t> b, ArrayRef<int64_t> shape,
               ArrayRef<int64_t> active) {
  int64_t stride = 1;
  for (const int64_t axis : llvm::reverse(active)) {
    const auto varies = [&](int64_t element) { return element / stride % shape[axis] != 0; };
    if (llvm::any_of(a, varies) && llvm::any_of(b, varies))
      return false;
    stride *= shape[axis];
  }
  return true;
}

// Fractions spend a level. So may the masks of a layout, but those are not known yet.
template <typename Op>
unsigned depthOfWeights(Op op) {
  const auto reals = dyn_cast<DenseF64ArrayAttr>(op.getWeights());
  const bool whole = !op.getImaginary() && (!reals || llvm::all_of(reals.asArrayRef(), isWhole));
  return isSecret(op) && !whole ? 1 : 0;
}

} // namespace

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
  return verifyNoBits(*this);
}

LogicalResult MatrixOp::verify() {
  if (failed(verifyCarried(*this, getCarried())) || failed(verifyNumbers(*this, getWeights())))
    return failure();
  Axes last(getWeights().getShapedType().getShape());
  for (int64_t &index : last)
    --index;
  const LinearView view(*this);
  const auto fits = [&](ArrayRef<int64_t> strides, int64_t end) {
    return strides.size() == last.size() && allWithin(strides, 0, end) && dot(last, strides) < end;
  };
  if (!fits(getRowStrides(), view.result.size) || !fits(getColumnStrides(), view.columns))
    return emitOpError("has a term out of range");
  return success();
}

LogicalResult StencilOp::verify() {
  if (failed(verifyCarried(*this, getCarried())))
    return failure();
  const size_t count = getTaps().size();
  if (count == 0 || getRows().size() != count || getColumns().size() != count ||
      std::cmp_not_equal(cast<DenseArrayAttr>(getWeights()).size(), count) ||
      (getImaginary() && getImaginary()->size() != count) ||
      !llvm::all_equal({getPlaceTaps().size(), getPlaceRows().size(), getPlaceColumns().size()}))
    return emitOpError("needs a tap, a row and a column for each weight and each place");
  const LinearView view(*this);
  const LinearView::Side &operand = view.operands.front();
  if (!allWithin(getTaps(), 0, static_cast<int64_t>(count)) ||
      !allWithin(getPlaceTaps(), 0, *llvm::max_element(getTaps()) + 1) ||
      !allWithin(getRows(), 0, view.result.size) ||
      !allWithin(getPlaceRows(), 0, view.result.size) ||
      !allWithin(getColumns(), 0, operand.size) || !allWithin(getPlaceColumns(), 0, operand.size))
    return emitOpError("has a term out of range");
  if (!varyApart(getRows(), getPlaceRows(), shapeOf(*this), view.result.active) ||
      !varyApart(getColumns(), getPlaceColumns(), shapeOf(getInputs()), operand.active))
    return emitOpError("must keep its weights and its places on different axes");
  return verifyNoBits(*this);
}

unsigned LinearOp::getDepth() { return depthOfWeights(*this); }
unsigned MatrixOp::getDepth() { return 1; }
unsigned StencilOp::getDepth() { return depthOfWeights(*this); }

std::vector<Piece> GatherOp::getPieces() {
  const ArrayRef<int64_t> indices = getIndices();
  return splitByOperand(*this, indices.size(),
                        [&](size_t k) { return Term{static_cast<int64_t>(k), indices[k], 1}; });
}

std::vector<Piece> LinearOp::getPieces() {
  const ArrayRef<int64_t> rows = getRows();
  const ArrayRef<int64_t> columns = getColumns();
  const auto integers = dyn_cast<DenseI64ArrayAttr>(getWeights());
  const auto reals = dyn_cast<DenseF64ArrayAttr>(getWeights());
  const DenseF64ArrayAttr imaginary = getImaginaryAttr();
  const DenseF64ArrayAttr errors = getErrorsAttr();
  return splitByOperand(*this, rows.size(), [&](size_t k) {
    const long double real = integers ? static_cast<long double>(integers[k]) : reals[k];
    return Term{rows[k], columns[k], {real, imaginary ? imaginary[k] : 0}, errors ? errors[k] : 0};
  });
}

// Sums and common fractions sink into the operands that nothing else uses.
LogicalResult LinearOp::canonicalize(LinearOp op, PatternRewriter &rewriter) {
  const auto mayTake = [](Value input) {
    return input.hasOneUse() && isa_and_present<ContractOp, PolyvalOp>(input.getDefiningOp());
  };
  if (llvm::none_of(op.getInputs(), mayTake))
    return failure();
  std::vector<Piece> pieces = op.getPieces();
  bool changed = false;
  for (Piece &piece : pieces)
    if (mayTake(piece.value)) {
      changed |= sinkSums(piece);
      changed |= sinkFactor(piece);
    }
  if (changed)
    rewriter.replaceOp(op, Builder(op).linear(shapeOf(op), pieces));
  return success(changed);
}

void LinearOp::describeInClear(clear::Instruction &instruction) {
  instruction.kind = clear::Instruction::Kind::Linear;
  instruction.lists = {getCarried().vec(), getRows().vec(), getColumns().vec()};
  if (const int64_t repeated = LinearView(*this).repeated; repeated >= 0)
    instruction.lists[0][repeated] = clear::repeatedAxis;
  clear::Array &weights = instruction.arrays.emplace_back();
  if (const auto integers = dyn_cast<DenseI64ArrayAttr>(getWeights()))
    weights.integers = integers.asArrayRef().vec();
  else
    weights.real = cast<DenseF64ArrayAttr>(getWeights()).asArrayRef().vec();
  weights.imaginary = getImaginary().value_or(ArrayRef<double>()).vec();
}

} // namespace ringsmith::fhe
