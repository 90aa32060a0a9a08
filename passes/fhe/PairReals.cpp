// Sends two reals in each slot, which halves a request.
//
// With z = a + ib, a real matrix gives w_a a + w_b b = y + conj(y), where y = (w_a - i w_b) z / 2.
// So the matrix that reads the input takes complex weights, and its results, which are usually far
// fewer than the inputs, take a conjugation each. Nothing else changes, and no level is spent.

#include "dialects/fhe/Views.h"
#include "passes/fhe/Passes.h"
#include "passes/fhe/Simplify.h"

using namespace mlir;

namespace ringsmith::fhe {

#define GEN_PASS_DEF_PAIRREALS
#include "passes/fhe/Passes.h.inc"

namespace {

/// Whether `user` is a real matrix that spends a level anyway, and mixes the elements along `axis`.
bool takesPairs(Operation *user, Value input, size_t axis) {
  auto linear = dyn_cast<LinearOp>(user);
  if (!linear || linear.getDepth() == 0 || linear.getImaginary() ||
      !isa<RealType>(elementOf(linear)) || llvm::count(linear.getInputs(), input) > 1)
    return false;
  const size_t operand = llvm::find(linear.getInputs(), input) - linear.getInputs().begin();
  return llvm::is_contained(LinearView(linear).operands[operand].active, axis);
}

bool allTakePairs(Value input, size_t axis) {
  return llvm::all_of(input.getUsers(),
                      [&](Operation *user) { return takesPairs(user, input, axis); });
}

DenseElementsAttr uniformBound(Value value, double bound) {
  return boundAttribute(value.getContext(), Table<double>::uniform(shapeOf(value).size(), bound));
}

/// Replaces `value`, the sum of `pieces`, by what gives the same from `pairs` in place of `input`.
Value readPairs(Builder &builder, Value value, std::vector<Piece> pieces, Value input,
                InputOp pairs) {
  const size_t axis = pairs.getPairsAttr().getAxis();
  for (Piece &piece : pieces) {
    for (Term &term : piece.map.terms)
      term.weight /= 2;
    if (piece.value != input)
      continue;
    LinearMap map(shapeOf(pairs), piece.map.to, piece.map.axes, std::move(piece.map.terms));
    const Axes before = piece.map.columnStrides(), after = map.columnStrides();
    for (Term &term : map.terms) {
      Axes index = unravel(term.column, piece.map.from, before);
      term.weight *= index[axis] % 2 == 0 ? Scalar(1) : Scalar(0, -1);
      index[axis] /= 2;
      term.column = dot(index, after);
    }
    map.collect(builder.arithmetic);
    piece = {pairs, std::move(map)};
  }
  // Only the real part is bounded. The noise analysis finds the rest from the weights.
  const ArrayRef<int64_t> shape = shapeOf(value);
  const Value half = builder.linear(shape, pieces);
  half.getDefiningOp<LinearOp>().setBoundAttr(uniformBound(value, INFINITY));
  const Value conjugate =
      ConjOp::create(builder, half.getType(), half, uniformBound(value, INFINITY));
  const LinearMap same = LinearMap::scaling(shape, shape);
  const Value sum = builder.linear(shape, {{half, same}, {conjugate, same}});
  sum.getDefiningOp<LinearOp>().setBoundAttr(boundOf(value));
  return sum;
}

void pair(InputOp input, size_t axis) {
  Builder builder(input);
  auto pairs = cast<InputOp>(builder.clone(*input));
  Axes shape(shapeOf(input));
  pairs.setPairsAttr(rs::PairsAttr::get(input.getContext(), axis, shape[axis]));
  shape[axis] = (shape[axis] + 1) / 2;
  pairs.getResult().setType(builder.type(shape, /*secret=*/true));
  Table<double> bounds = Numbers(input.getBoundAttr()).table().map([](Scalar x) {
    return static_cast<double>(x.real());
  });
  Axes smaller = bounds.shape;
  smaller[axis] = std::min(smaller[axis], shape[axis]);
  pairs.setBoundAttr(boundAttribute(
      input.getContext(), Table<double>::generate(smaller, [&](ArrayRef<int64_t> index) {
        Axes even(index), odd(index);
        even[axis] *= 2;
        odd[axis] = std::min(even[axis] + 1, shapeOf(input)[axis] - 1);
        return std::nextafter(std::hypot(bounds[even], bounds[odd]), INFINITY);
      })));

  if (allTakePairs(input, axis)) {
    for (Operation *user : llvm::to_vector(input->getUsers())) {
      Builder own(user);
      replace(user, readPairs(own, user->getResult(0), piecesOf(user), input, pairs));
    }
  } else {
    // An earlier manifest asks for pairs, so they are taken apart, at the price of a level.
    Axes axes = labelsFrom(0, shape.size());
    axes[axis] = LinearMap::active;
    LinearMap identity(shapeOf(input), shapeOf(input), axes);
    for (const int64_t i : llvm::seq(shapeOf(input)[axis]))
      identity.terms.push_back({i, i, 1});
    builder.setInsertionPointAfter(input);
    input.replaceAllUsesWith(readPairs(builder, input, {{input, identity}}, input, pairs));
  }
  input.erase();
}

struct PairRealsPass : impl::PairRealsBase<PairRealsPass> {
  using Base::Base;

  void runOnOperation() override {
    for (InputOp input : rs::opsOf<InputOp>(getOperation())) {
      if (const rs::PairsAttr asked = input.getPairsAttr()) {
        pair(input, asked.getAxis());
        continue;
      }
      if (!choose || !isSecret(input) || input.use_empty() ||
          !isa<RealType>(input.getDeclared().value_or(elementOf(input))))
        continue;
      for (const size_t axis : llvm::reverse(llvm::seq(shapeOf(input).size())))
        if (shapeOf(input)[axis] > 1 && allTakePairs(input, axis)) {
          pair(input, axis);
          break;
        }
    }
  }
};

} // namespace
} // namespace ringsmith::fhe
