// fhe.sum.

#include "dialects/fhe/ops/Common.h"

using namespace mlir;

namespace ringsmith::fhe {

LogicalResult SumOp::verify() { return verifyReduction(*this, getAxes()); }

std::vector<Piece> SumOp::getPieces() {
  const ArrayRef<int64_t> from = shapeOf(getInput());
  Axes axes;
  int64_t count = 1;
  for (int64_t axis = 0; axis < std::ssize(from); ++axis) {
    if (llvm::is_contained(getAxes(), axis))
      count *= from[axis];
    else
      axes.push_back(axis);
  }
  LinearMap map(from, shapeOf(*this), axes);
  for (int64_t column = 0; column < count; ++column)
    map.terms.push_back({0, column, 1});
  return {{getInput(), std::move(map)}};
}

// A large sum takes its axes one at a time: over 100 x 100 that is 200 terms, and not 10,000.
LogicalResult SumOp::canonicalize(SumOp op, PatternRewriter &rewriter) {
  constexpr int64_t mostJointTerms = int64_t{1} << 12;
  Axes shape(shapeOf(op.getInput()));
  Axes axes(op.getAxes());
  if (axes.size() < 2 || sizeOf(llvm::map_to_vector(
                             axes, [&](int64_t axis) { return shape[axis]; })) <= mostJointTerms)
    return failure();
  Builder builder(op);
  Value value = op.getInput();
  llvm::sort(axes, std::greater<>());
  for (const int64_t axis : axes) {
    shape.erase(shape.begin() + axis);
    value = SumOp::create(builder, builder.type(shape, isSecret(value)), value, ArrayRef(axis),
                          nullptr);
  }
  rewriter.replaceOp(op, value);
  return success();
}

} // namespace ringsmith::fhe
