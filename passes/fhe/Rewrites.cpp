#include "passes/fhe/Rewrites.h"

#include "passes/fhe/Builder.h"

using namespace mlir;

namespace ringsmith::fhe {
namespace {

/// A sum of more elements than this takes its axes one at a time.
constexpr int64_t maxJointSum = int64_t{1} << 12;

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

} // namespace

bool sink(LinearOp linear) {
  Builder builder(linear);
  std::vector<Piece> pieces = piecesOf(linear, builder.arithmetic);
  bool changed = false;
  for (Piece &piece : pieces)
    if (piece.value.hasOneUse()) {
      changed |= sinkSums(piece);
      changed |= sinkFactor(piece);
    }
  if (changed)
    replace(linear, builder.linear(shapeOf(linear), pieces));
  return changed;
}

void splitLargeSum(SumOp sum) {
  Axes shape(shapeOf(sum.getInput()));
  Axes axes(sum.getAxes());
  if (sizeOf(llvm::map_to_vector(axes, [&](int64_t axis) { return shape[axis]; })) <= maxJointSum)
    return;
  Builder builder(sum);
  Value value = sum.getInput();
  llvm::sort(axes, std::greater<>());
  for (const int64_t axis : axes) {
    shape.erase(shape.begin() + axis);
    value = SumOp::create(builder, builder.type(shape, isSecret(value)), value, ArrayRef(axis));
  }
  replace(sum, value);
}

void lowerStraightLine(PolyvalOp polyval) {
  Builder builder(polyval);
  std::vector<Scalar> coefficients = Numbers(polyval.getCoefficients()).list();
  for (Scalar &coefficient : coefficients)
    coefficient = builder.arithmetic.reduce(coefficient);
  coefficients.resize(std::max<size_t>(coefficients.size(), 2));
  if (!polyval.getUseful() &&
      llvm::all_of(llvm::drop_begin(coefficients, 2), [](Scalar c) { return c == Scalar(0); }))
    replace(polyval, builder.affine(polyval.getInput(), coefficients[1], coefficients[0]));
}

bool absorbMoves(ContractOp contract) {
  bool changed = false;
  for (const unsigned side : {0, 1}) {
    auto linear = contract->getOperand(side).getDefiningOp<LinearOp>();
    if (!linear || linear.getInputs().size() != 1 ||
        llvm::count(linear.getColumns(), 0) != std::ssize(linear.getColumns()))
      continue;
    LinearMap map = std::move(piecesOf(linear, Arithmetic::of(linear))[0].map);
    map.tighten();
    if (!map.isScaling() || map.terms.size() != 1 || map.terms[0].rounded() != Rounded{1} ||
        llvm::is_contained(map.from, 1))
      continue;

    DenseI64ArrayAttr *lists[] = {&contract.getProperties().lhs_labels,
                                  &contract.getProperties().rhs_labels};
    Axes labels(map.from.size());
    bool possible = true;
    for (auto [role, label] : llvm::zip(map.axes, lists[side]->asArrayRef())) {
      if (role >= 0)
        labels[role] = label;
      else
        possible &= label < std::ssize(shapeOf(contract)) &&
                    llvm::is_contained(lists[1 - side]->asArrayRef(), label);
    }
    if (!possible)
      continue;
    contract->setOperand(side, linear.getInputs()[0]);
    *lists[side] = DenseI64ArrayAttr::get(contract.getContext(), labels);
    changed = true;
  }
  return changed;
}

} // namespace ringsmith::fhe
