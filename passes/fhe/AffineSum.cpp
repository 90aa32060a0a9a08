// Pieces that have the same active axes share a linear op. Those that repeat along an axis are
// added up without it, and then broadcast. Whole multiples join last, by an op that spends no
// level.

#include "passes/fhe/AffineSum.h"

#include "dialects/fhe/Views.h"

#include <map>

using namespace mlir;

namespace ringsmith::fhe {
namespace {

/// A constant that stands alone is spelled out up to this size, so that it can serve as weights.
constexpr int64_t maxSpelledOut = int64_t{1} << 16;

/// The result's shape, with 1 where `map` repeats.
Axes unrepeatedShape(const LinearMap &map) {
  Axes shape = map.to;
  for (auto [extent, role] : llvm::zip(shape, map.axes))
    extent = role == LinearMap::repeated ? 1 : extent;
  return shape;
}

/// The smallest shape to which all of `pieces` broadcast.
Axes commonShape(size_t rank, ArrayRef<Piece> pieces) {
  Axes shape(rank, 1);
  for (const Piece &piece : pieces)
    shape = broadcastShape(shape, unrepeatedShape(piece.map));
  return shape;
}

Value buildSum(Builder &builder, ArrayRef<int64_t> shape, std::vector<Piece> pieces) {
  std::map<Axes, std::vector<Piece>> byShape, byActiveAxes;
  std::vector<Piece> last;
  for (Piece &piece : pieces) {
    LinearMap &map = piece.map;
    const Axes own = unrepeatedShape(map);
    map = LinearMap(map.from, own, map.axes, std::move(map.terms));
    if (ArrayRef(own) != shape)
      byShape[own].push_back(std::move(piece));
    else if (map.isScaling() && map.hasWholeWeights())
      last.push_back(std::move(piece));
    else
      byActiveAxes[map.rowStrides()].push_back(std::move(piece));
  }
  const auto join = [&](Value value) { last.push_back({value, LinearMap::scaling(shape, shape)}); };
  for (auto &[own, group] : byShape)
    join(builder.broadcast(buildSum(builder, own, std::move(group)), shape));
  for (const auto &[strides, group] : byActiveAxes)
    join(builder.linear(shape, group));
  return builder.linear(shape, last);
}

std::optional<Table<Rounded>> fold(size_t rank, ArrayRef<Piece> pieces,
                                   const Arithmetic &arithmetic) {
  Table<Rounded> sum(commonShape(rank, pieces));
  for (const auto &[value, map] : pieces) {
    auto constant = value.getDefiningOp<ConstantOp>();
    const Numbers numbers(constant.getValue());
    const std::optional<BroadcastView> errors(constant.getErrors());
    forEachProduct(map, sum.shape, [&](const Axes &to, const Axes &from, const Term &term) {
      const Rounded number{numbers.at(from), errors ? (*errors)[from] : 0};
      sum[to] = arithmetic.add(sum[to], arithmetic.mul(term.rounded(), number));
    });
  }
  if (!llvm::all_of(sum.data, [](const Rounded &x) { return isFinite(x.value); }))
    return std::nullopt;
  sum.compact();
  return sum;
}

} // namespace

Value buildAffineSum(Builder &builder, ArrayRef<int64_t> shape, std::vector<Piece> pieces) {
  std::vector<Piece> secrets, publics, constants;
  for (Piece &piece : pieces) {
    std::vector<Piece> &clear = constantOf(piece.value) ? constants : publics;
    (isSecret(piece.value) ? secrets : clear).push_back(std::move(piece));
  }
  std::optional<Table<Rounded>> folded = fold(shape.size(), constants, builder.arithmetic);
  if (!folded)
    llvm::append_range(publics, constants);
  if (folded && secrets.empty() && publics.empty()) {
    if (ShapedType::isDynamicShape(shape) || sizeOf(shape) > maxSpelledOut)
      return builder.broadcast(builder.constant(*folded), shape);
    return builder.constant(Table<Rounded>::generate(shape, [&](auto i) { return (*folded)[i]; }));
  }

  const Value secret = secrets.empty() ? nullptr : buildSum(builder, shape, std::move(secrets));
  const auto add = [&](Value a, Value b) {
    if (a && b)
      return builder.add(a, b);
    return a ? a : b;
  };
  Value addend;
  if (!publics.empty()) {
    const Axes own = secret ? commonShape(shape.size(), publics) : Axes(shape);
    addend = buildSum(builder, own, std::move(publics));
  }
  if (folded && folded->data != std::vector<Rounded>{{0}})
    addend = add(addend, builder.constant(*folded));
  return add(secret, addend);
}

} // namespace ringsmith::fhe
