#include "passes/analysis/Pieces.h"

#include "dialects/fhe/Views.h"

using namespace mlir;

namespace ringsmith::fhe {
namespace {

/// The map by which a contract with the constant `weights` acts on its other operand.
LinearMap mapOfProduct(ContractOp op, bool weightsLeft, const Arithmetic &arithmetic) {
  const Value source = weightsLeft ? op.getRhs() : op.getLhs();
  const ArrayRef<int64_t> labels = weightsLeft ? op.getRhsLabels() : op.getLhsLabels();
  const ArrayRef<int64_t> weightLabels = weightsLeft ? op.getLhsLabels() : op.getRhsLabels();
  const Value constant = weightsLeft ? op.getLhs() : op.getRhs();
  const Table<Rounded> weights = roundedTableOf(constant.getDefiningOp<ConstantOp>());
  const auto rank = std::ssize(shapeOf(op));

  Axes axes(rank, LinearMap::repeated);
  for (auto [axis, label] : llvm::enumerate(labels))
    if (label < rank)
      axes[label] = static_cast<int64_t>(axis);
  Axes shape = weights.shape;
  for (auto [axis, label] : llvm::enumerate(weightLabels)) {
    if (label >= rank)
      shape[axis] = shapeOf(constant)[axis];
    else if (shape[axis] > 1)
      axes[label] = LinearMap::active;
  }

  LinearMap map(shapeOf(source), shapeOf(op), axes);
  Axes rows, columns;
  for (const int64_t label : weightLabels) {
    const auto *found = llvm::find(labels, label);
    rows.push_back(label < rank ? map.rowStrides()[label] : 0);
    columns.push_back(found == labels.end() ? 0 : map.columnStrides()[found - labels.begin()]);
  }
  forEachIndex(shape, [&](ArrayRef<int64_t> index) {
    map.terms.push_back({dot(index, rows), dot(index, columns),
                         arithmetic.reduce(weights[index].value), weights[index].error});
  });
  map.collect(arithmetic);
  return map;
}

LinearMap mapOfSum(SumOp op) {
  const ArrayRef<int64_t> from = shapeOf(op.getInput());
  Axes axes;
  int64_t count = 1;
  for (int64_t axis = 0; axis < std::ssize(from); ++axis) {
    if (llvm::is_contained(op.getAxes(), axis))
      count *= from[axis];
    else
      axes.push_back(axis);
  }
  LinearMap map(from, shapeOf(op), axes);
  for (int64_t column = 0; column < count; ++column)
    map.terms.push_back({0, column, 1});
  return map;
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

/// Whether `value`, a factor of `op`, is a constant that may become the weights of a map. A large
/// one that scales element by element is better off as it is.
bool isWeights(ContractOp op, Value value) {
  constexpr int64_t maxElementwise = int64_t{1} << 17;
  const std::optional<Numbers> numbers = constantOf(value);
  const int64_t limit = isElementwise(op) ? maxElementwise : LinearMap::maxTerms;
  return numbers && (numbers->splat || sizeOf(numbers->shape) <= limit);
}

} // namespace

std::optional<Numbers> constantOf(Value value) {
  auto constant = value.getDefiningOp<ConstantOp>();
  if (!constant || constant.getValue().getShapedType().getShape() != shapeOf(value))
    return std::nullopt;
  return Numbers(constant.getValue());
}

Table<Rounded> roundedTableOf(ConstantOp constant) {
  const Table<Scalar> values = Numbers(constant.getValue()).table();
  if (!constant.getErrors())
    return values.map([](Scalar value) { return Rounded{value}; });
  return zipTables(values, Numbers(*constant.getErrors()).table(), [](Scalar value, Scalar error) {
    return Rounded{value, static_cast<double>(error.real())};
  });
}

bool isElementwise(Operation *op) {
  auto contract = dyn_cast_or_null<ContractOp>(op);
  return contract && llvm::all_of(contract.getLhsLabels(), [&](int64_t label) {
           return label < std::ssize(shapeOf(contract));
         });
}

int64_t summedSize(ContractOp op) {
  int64_t size = 1;
  for (auto [label, extent] : llvm::zip(op.getLhsLabels(), shapeOf(op.getLhs())))
    size *= label < std::ssize(shapeOf(op)) ? 1 : extent;
  return size;
}

bool isLinear(Operation *op) {
  if (auto contract = dyn_cast_or_null<ContractOp>(op))
    return isWeights(contract, contract.getLhs()) || isWeights(contract, contract.getRhs());
  return isa_and_nonnull<AddOp, SubOp, SumOp, GatherOp, LinearOp>(op);
}

std::vector<Piece> piecesOf(Operation *op, const Arithmetic &arithmetic) {
  if (auto contract = dyn_cast<ContractOp>(op)) {
    const bool weightsLeft = !isWeights(contract, contract.getRhs());
    return {{op->getOperand(weightsLeft ? 1 : 0), mapOfProduct(contract, weightsLeft, arithmetic)}};
  }
  if (auto sum = dyn_cast<SumOp>(op))
    return {{sum.getInput(), mapOfSum(sum)}};
  if (auto gather = dyn_cast<GatherOp>(op)) {
    const ArrayRef<int64_t> indices = gather.getIndices();
    return splitByOperand(gather, indices.size(),
                          [&](size_t k) { return Term{static_cast<int64_t>(k), indices[k], 1}; });
  }
  if (auto linear = dyn_cast<LinearOp>(op)) {
    const ArrayRef<int64_t> rows = linear.getRows();
    const ArrayRef<int64_t> columns = linear.getColumns();
    const auto integers = dyn_cast<DenseI64ArrayAttr>(linear.getWeights());
    const auto reals = dyn_cast<DenseF64ArrayAttr>(linear.getWeights());
    const DenseF64ArrayAttr imaginary = linear.getImaginaryAttr();
    const DenseF64ArrayAttr errors = linear.getErrorsAttr();
    return splitByOperand(linear, rows.size(), [&](size_t k) {
      const long double real = integers ? static_cast<long double>(integers[k]) : reals[k];
      return Term{
          rows[k], columns[k], {real, imaginary ? imaginary[k] : 0}, errors ? errors[k] : 0};
    });
  }
  const auto piece = [&](Value operand, Scalar weight) {
    return Piece{operand, LinearMap::scaling(shapeOf(operand), shapeOf(op->getResult(0)),
                                             {arithmetic.reduce(weight)})};
  };
  return {piece(op->getOperand(0), 1), piece(op->getOperand(1), isa<SubOp>(op) ? -1 : 1)};
}

} // namespace ringsmith::fhe
