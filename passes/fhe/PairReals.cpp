// Sends two reals in each slot, which halves a request.
//
// With z = a + ib, a real matrix gives w_a a + w_b b = y + conj(y), where y = (w_a - i w_b) z / 2.
// So the matrix that reads the input takes complex weights, and its results, which are usually far
// fewer than the inputs, take a conjugation each. Nothing else changes, and no level is spent.

#include "dialects/fhe/Stencil.h"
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
  if (auto stencil = dyn_cast<StencilOp>(user))
    return stencil.getDepth() > 0 && !stencil.getImaginary() && isa<RealType>(elementOf(stencil)) &&
           llvm::is_contained(LinearView(stencil).operands[0].active, axis);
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

/// Whether a stencil that reads `input` has its places along `axis`. Pairs of pixels would put each
/// result twice as far along as its operand, at a diagonal for each distance; pairs of channels
/// halve the diagonals.
bool holdsPlaces(Value input, size_t axis) {
  return llvm::any_of(input.getUsers(), [&](Operation *user) {
    auto stencil = dyn_cast<StencilOp>(user);
    if (!stencil)
      return false;
    const LinearMap frame(shapeOf(input), shapeOf(stencil), stencil.getCarried());
    const Axes strides = frame.columnStrides();
    return llvm::any_of(stencil.getPlaceColumns(), [&](int64_t column) {
      return unravel(column, frame.from, strides)[axis] != 0;
    });
  });
}

void halve(MutableArrayRef<Term> terms) {
  for (Term &term : terms)
    term.weight /= 2;
}

/// Renumbers `terms` from the columns of `map` to those of `pairs`. Odd ones take the factor -i.
void pairColumns(MutableArrayRef<Term> terms, const LinearMap &map, InputOp pairs) {
  const size_t axis = pairs.getPairsAttr().getAxis();
  const Axes before = map.columnStrides();
  const Axes after = LinearMap(shapeOf(pairs), map.to, map.axes).columnStrides();
  for (Term &term : terms) {
    Axes index = unravel(term.column, map.from, before);
    term.weight *= index[axis] % 2 == 0 ? Scalar(1) : Scalar(0, -1);
    index[axis] /= 2;
    term.column = dot(index, after);
  }
}

/// The y for which y + conj(y) is the sum of `pieces`, from `pairs` in place of `input`.
Value halfOf(Builder &builder, std::vector<Piece> pieces, Value input, InputOp pairs) {
  for (auto &[value, map] : pieces) {
    halve(map.terms);
    if (value != input)
      continue;
    pairColumns(map.terms, map, pairs);
    map.from.assign(shapeOf(pairs));
    map.collect(builder.arithmetic);
    value = pairs;
  }
  return builder.linear(pieces.front().map.to, pieces);
}

/// The same for a stencil. Its weights or its places vary along the axis, and the others stay.
Value halfOf(Builder &builder, Stencil stencil, InputOp pairs) {
  for (Tap &tap : stencil.taps) {
    halve(tap.weights);
    pairColumns(tap.weights, stencil.frame, pairs);
    pairColumns(tap.places, stencil.frame, pairs);
  }
  stencil.frame.from.assign(shapeOf(pairs));
  // Halves cannot overflow, nor can a real part cancel an imaginary one.
  stencil.normalize(builder.arithmetic);
  return stencil.build(builder, pairs);
}

/// half + conj(half), to stand for `value`.
Value addConjugate(Builder &builder, Value half, Value value) {
  // Only the real part is bounded. The noise analysis finds the rest from the weights.
  const ArrayRef<int64_t> shape = shapeOf(value);
  half.getDefiningOp<ArrayOpInterface>().setBoundAttr(uniformBound(value, INFINITY));
  const Value conjugate =
      ConjOp::create(builder, half.getType(), half, uniformBound(value, INFINITY));
  const LinearMap same = LinearMap::scaling(shape, shape);
  const Value sum = builder.linear(shape, {{half, same}, {conjugate, same}});
  sum.getDefiningOp<LinearOp>().setBoundAttr(boundOf(value));
  return sum;
}

/// A copy of `input` that is half as long along `axis`. A pair is bounded by its hypotenuse.
InputOp pairsOf(InputOp input, size_t axis) {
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
  return pairs;
}

/// Gives the users of `input` its elements back from `pairs`, at the price of a level.
void takeApart(InputOp input, InputOp pairs, size_t axis) {
  const ArrayRef<int64_t> shape = shapeOf(input);
  Axes axes = labelsFrom(0, shape.size());
  axes[axis] = LinearMap::active;
  LinearMap identity(shape, shape, axes);
  for (const int64_t i : llvm::seq(shape[axis]))
    identity.terms.push_back({i, i, 1});
  Builder builder(input);
  builder.setInsertionPointAfter(input);
  input.replaceAllUsesWith(
      addConjugate(builder, halfOf(builder, {{input, identity}}, input, pairs), input));
}

void pair(InputOp input, size_t axis) {
  const InputOp pairs = pairsOf(input, axis);
  if (allTakePairs(input, axis)) {
    for (Operation *user : llvm::to_vector(input->getUsers())) {
      Builder builder(user);
      auto stencil = dyn_cast<StencilOp>(user);
      const Value half = stencil ? halfOf(builder, Stencil(stencil), pairs)
                                 : halfOf(builder, piecesOf(user), input, pairs);
      replace(user, addConjugate(builder, half, user->getResult(0)));
    }
  } else {
    // Only an earlier manifest asks for such pairs.
    takeApart(input, pairs, axis);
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
        if (shapeOf(input)[axis] > 1 && allTakePairs(input, axis) && !holdsPlaces(input, axis)) {
          pair(input, axis);
          break;
        }
    }
  }
};

} // namespace
} // namespace ringsmith::fhe
