// Fuses the linear ops that `fhe-linearize` has left apart, to keep the analyses small.
//
// A convolution of 16 channels of 32 x 32 is a gather of 9,000 window positions, and a matrix of
// 2,304 weights that carries the pixels. As one op it has 2.3 million terms, but only 144
// diagonals, into which the windows' masks have gone. It becomes a `fhe.stencil`, which does not
// list those terms.

#include "dialects/fhe/Stencil.h"
#include "dialects/fhe/Views.h"
#include "dialects/rs/Tables.h"
#include "passes/fhe/Passes.h"
#include "passes/fhe/Simplify.h"

using namespace mlir;

namespace ringsmith::fhe {

#define GEN_PASS_DEF_FUSELINEAR
#include "passes/fhe/Passes.h.inc"

namespace {

/// A term takes about a microsecond and 200 bytes to compose. A move after a matrix is often a
/// reshape of a large batch, whose axis had better stay carried.
constexpr int64_t mostTermsAfterMove = int64_t{1} << 25, mostTermsBeforeMove = int64_t{1} << 20;
/// A stencil's terms are only written into its diagonals, at 8 bytes each. It must stand for
/// several times its weights and places, or a list is as quick, and finds more equal diagonals.
constexpr int64_t mostTermsOfStencil = int64_t{1} << 27, leastGainOfStencil = 4;

/// Whether each element of the result is one of the operands', or zero. Composing with that is
/// exact.
bool onlyMoves(LinearOp op) {
  return !op.getImaginary() && llvm::adjacent_find(op.getRows()) == op.getRows().end() &&
         llvm::all_of(rs::readWeights(op.getWeights()),
                      [](long double weight) { return std::abs(weight) == 1; });
}

/// Its maps as they must be for one op, or nothing.
std::optional<std::vector<Piece>> fused(LinearOp outer, LinearOp inner) {
  const bool movesFirst = onlyMoves(inner);
  if (!movesFirst && !onlyMoves(outer))
    return std::nullopt;
  std::vector<Piece> pieces = inner.getPieces();
  const auto inners = llvm::map_to_vector(pieces, [](const Piece &piece) { return piece.map; });
  const LinearMap map = outer.getPieces().front().map;
  if (map.isScaling() || llvm::all_of(inners, [](const LinearMap &own) { return own.isScaling(); }))
    return std::nullopt;
  auto maps = compose(map, inners, movesFirst ? mostTermsAfterMove : mostTermsBeforeMove,
                      arithmeticOf(outer));
  if (!maps)
    return std::nullopt;
  for (auto [piece, own] : llvm::zip(pieces, *maps))
    piece.map = std::move(own);
  const auto suits = [&](const Piece &piece) {
    return !piece.map.terms.empty() && piece.map.rowStrides() == pieces[0].map.rowStrides() &&
           !llvm::is_contained(piece.map.axes, LinearMap::repeated);
  };
  return llvm::all_of(pieces, suits) ? std::optional(std::move(pieces)) : std::nullopt;
}

/// Whether `outer` is the only reader of its only operand, and both may be one op.
bool mayFuse(LinearOp outer) {
  auto inner =
      outer.getInputs().size() == 1 ? outer.getInputs()[0].getDefiningOp<LinearOp>() : nullptr;
  return inner && isSecret(outer) && inner->hasOneUse() && outer.getStacked() == 0 &&
         inner.getStacked() == 0;
}

/// Whether the next op could join `op` too, if `op` were a list of so many `terms`.
bool awaitsAnother(LinearOp op, int64_t terms) {
  auto next = op->hasOneUse() ? dyn_cast<LinearOp>(*op->user_begin()) : nullptr;
  if (!next || !mayFuse(next) || terms > mostTermsAfterMove ||
      next.getPieces().front().map.isScaling())
    return false;
  const double copies =
      static_cast<double>(next.getRows().size()) / static_cast<double>(LinearView(next).columns);
  return (onlyMoves(op) || onlyMoves(next)) &&
         copies * static_cast<double>(terms) <=
             static_cast<double>(onlyMoves(op) ? mostTermsAfterMove : LinearMap::maxTerms);
}

/// Both as one stencil, or null.
Value asStencil(LinearOp outer, LinearOp inner) {
  if (inner.getInputs().size() != 1 || !onlyMoves(inner) || LinearView(outer).repeated >= 0 ||
      LinearView(inner).repeated >= 0)
    return nullptr;
  // The places lie along the axes that the matrix carries, and the move does not.
  if (llvm::none_of(outer.getCarried(),
                    [&](int64_t axis) { return axis >= 0 && inner.getCarried()[axis] < 0; }))
    return nullptr;
  Stencil stencil(outer.getPieces().front().map, inner.getPieces().front().map);
  const int64_t terms = stencil.countTerms();
  Builder builder(outer);
  if (terms < leastGainOfStencil * stencil.countEntries() || terms > mostTermsOfStencil ||
      awaitsAnother(outer, terms) || !stencil.normalize(builder.arithmetic))
    return nullptr;
  return stencil.build(builder, inner.getInputs()[0]);
}

void fuse(LinearOp outer) {
  if (!mayFuse(outer))
    return;
  auto inner = outer.getInputs()[0].getDefiningOp<LinearOp>();
  Value value = asStencil(outer, inner);
  if (!value) {
    const std::optional<std::vector<Piece>> pieces = fused(outer, inner);
    if (!pieces)
      return;
    value = Builder(outer).linear(shapeOf(outer), *pieces);
  }
  if (!llvm::is_contained(inner.getInputs(), value))
    value.getDefiningOp<ArrayOpInterface>().setBoundAttr(outer.getBoundAttr());
  replace(outer, value);
  inner.erase();
}

void becomeMatrix(ContractOp op) {
  const std::optional<Numbers> weights = constantOf(op.getRhs());
  if (!weights || !weights->isLarge() || !isSecret(op) || op.isElementwise())
    return;
  Axes axes(shapeOf(op).size(), LinearMap::active);
  for (auto [axis, label] : llvm::enumerate(op.getLhsLabels()))
    if (!llvm::is_contained(op.getRhsLabels(), label))
      axes[label] = static_cast<int64_t>(axis);
  const LinearMap map(shapeOf(op.getLhs()), shapeOf(op), axes);
  const auto [rows, columns] = map.stridesOfWeights(op.getRhsLabels(), op.getLhsLabels());
  Builder builder(op);
  replace(op, MatrixOp::create(builder, op.getType(), op.getLhs(), map.axes,
                               op.getRhs().getDefiningOp<ConstantOp>().getValue(), rows, columns,
                               op.getBoundAttr()));
}

struct FuseLinearPass : impl::FuseLinearBase<FuseLinearPass> {
  void runOnOperation() override {
    for (Operation &op : llvm::make_early_inc_range(*getOperation().getBody())) {
      if (auto linear = dyn_cast<LinearOp>(op))
        fuse(linear);
      else if (auto contract = dyn_cast<ContractOp>(op))
        becomeMatrix(contract);
    }
    tidy(getOperation());
  }
};

} // namespace
} // namespace ringsmith::fhe
