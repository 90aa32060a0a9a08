#include "dialects/fhe/Stacks.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace ringsmith::fhe {

StackBuilder::StackBuilder(const Builder &builder, Value whole, ArrayRef<int64_t> elements)
    : whole(whole), builder(builder), elements(elements) {}

Axes StackBuilder::layersOf(Value value, size_t leading) const {
  Axes shape(shapeOf(value));
  std::fill_n(shape.begin() + leading, elements.size(), 1);
  return shape;
}

void StackBuilder::annotate(Value value, size_t leading, ArrayRef<double> bounds) {
  Operation *made = value.getDefiningOp();
  built.insert(made);
  if (leading > 0 && isSecret(value))
    TypeSwitch<Operation *>(made).Case<LinearOp, ContractOp>(
        [&](auto op) { op.setStacked(leading); });
  if (!boundOf(whole))
    return;
  Table<double> table(layersOf(value, leading), bounds[0]);
  if (bounds.size() > 1)
    table.data = bounds.vec();
  cast<ArrayOpInterface>(made).setBoundAttr(boundAttribute(builder.getContext(), std::move(table)));
}

Stack StackBuilder::combine(ArrayRef<int64_t> leading, ArrayRef<Form> forms,
                            ArrayRef<int64_t> trailing) {
  const auto shape = llvm::to_vector<4>(llvm::concat<const int64_t>(leading, elements, trailing));
  llvm::MapVector<Value, LinearMap> maps;
  for (auto [row, form] : llvm::enumerate(forms))
    for (const auto &[layer, weight] : form.terms) {
      const auto &[value, first] = layer.stack;
      if (!maps.contains(value)) {
        Axes axes(leading.size(), LinearMap::active);
        axes.append(labelsFrom(static_cast<int64_t>(first), elements.size()));
        axes.append(trailing.size(), LinearMap::active);
        maps.try_emplace(value, shapeOf(value), shape, axes);
      }
      maps.find(value)->second.terms.push_back(
          {static_cast<int64_t>(row), layer.number, arithmetic().reduce(weight)});
    }
  std::vector<Piece> pieces;
  for (auto &[value, map] : maps) {
    map.collect(arithmetic());
    pieces.push_back({value, std::move(map)});
  }
  // If each layer only reads the same layer of each stack, the stacked axes are carried too.
  std::vector<Piece> tight = pieces;
  for (Piece &piece : tight)
    piece.map.tighten();
  if (llvm::all_of(tight, [&](const Piece &piece) {
        return piece.map.from == shape && piece.map.axes == LinearMap::scaling(shape, shape).axes;
      }))
    pieces = std::move(tight);

  // What reads the result is already in normal form, so a secret stays one even if it is constant.
  Value sum = pieces.empty() ? builder.zero(shape, isSecret(whole)) : builder.linear(shape, pieces);
  if (pieces.empty() || sum != pieces[0].value)
    annotate(sum, leading.size(), llvm::map_to_vector(forms, [](const Form &form) {
               return form.bound + static_cast<double>(std::abs(form.constant));
             }));
  Table<Scalar> constants(layersOf(sum, leading.size()));
  for (auto [constant, form] : llvm::zip_equal(constants.data, forms))
    constant = arithmetic().reduce(form.constant);
  constants.compact();
  if (constants.data != std::vector<Scalar>{0}) {
    sum = builder.add(sum, builder.constant(constants));
    annotate(sum, leading.size(),
             llvm::map_to_vector(forms, [](const Form &f) { return f.bound; }));
  }
  return {sum, leading.size()};
}

Stack StackBuilder::multiply(Stack a, Stack b, bool sum, ArrayRef<double> bounds) {
  const size_t summed = sum ? b.leading : 0;
  const size_t leading = a.leading - summed;
  const auto rank = static_cast<int64_t>(shapeOf(a.value).size() - summed);
  Axes labels = labelsFrom(0, leading);
  labels.append(labelsFrom(rank, summed));
  labels.append(labelsFrom(static_cast<int64_t>(leading), rank - leading));
  const Value product = builder.contract(
      a.value, labels, b.value,
      ArrayRef(labels).slice(a.leading - b.leading, b.leading + elements.size()), rank);
  annotate(product, leading, bounds);
  return {product, leading};
}

Value StackBuilder::finish(Stack result) {
  if (Operation *last = result.value.getDefiningOp(); built.contains(last))
    cast<ArrayOpInterface>(last).setBoundAttr(boundOf(whole));
  return result.value;
}

} // namespace ringsmith::fhe
