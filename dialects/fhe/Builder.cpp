#include "dialects/fhe/Builder.h"

using namespace mlir;

namespace ringsmith::fhe {

RankedTensorType tensorOf(ArrayRef<int64_t> shape, Type element, bool secret) {
  return RankedTensorType::get(shape,
                               secret ? SecretType::get(element.getContext(), element) : element);
}

Builder::Builder(Operation *op, Value like)
    : ImplicitLocOpBuilder(op->getLoc(), op), arithmetic(arithmeticOf(like)),
      element(elementOf(like)) {}

RankedTensorType Builder::type(ArrayRef<int64_t> shape, bool secret) {
  return tensorOf(shape, element, secret);
}

DenseElementsAttr Builder::list(ArrayRef<Scalar> numbers) {
  return toAttribute(getContext(), std::ssize(numbers), numbers, arithmetic.exact);
}

Value Builder::constant(const Table<Scalar> &table) {
  return constant(table.map([](Scalar value) { return Rounded{value}; }));
}

Value Builder::constant(const Table<Rounded> &table) {
  const Table<Scalar> values = table.map([](const Rounded &x) { return x.value; });
  const DenseElementsAttr stored = toAttribute(context, table.shape, values.data, arithmetic.exact);
  // Beside a fraction, a wide integer has had to become a double.
  Table<Scalar> errors = zipTables(table, Numbers(stored).table(), [](const Rounded &x, Scalar y) {
    return Scalar(x.error + std::abs(x.value - y));
  });
  errors.compact();
  const bool isExact = arithmetic.exact || errors.data == std::vector<Scalar>{0};
  return ConstantOp::create(
      *this, type(table.shape, false), stored,
      isExact ? nullptr : toAttribute(context, errors.shape, errors.data, false), nullptr);
}

Value Builder::number(Scalar x, Value like) {
  return constant(Table<Scalar>::uniform(shapeOf(like).size(), x));
}

std::pair<Value, Axes> Builder::squeeze(Value operand, ArrayRef<int64_t> shape) {
  Axes labels, kept;
  for (auto [axis, extent] : llvm::enumerate(shapeOf(operand)))
    if (extent == shape[axis]) {
      labels.push_back(static_cast<int64_t>(axis));
      kept.push_back(extent);
    }
  if (kept.size() == shape.size())
    return {operand, labels};
  if (constantOf(operand)) {
    const Table<Rounded> numbers = roundedTableOf(operand.getDefiningOp<ConstantOp>());
    Table<Rounded> table =
        Table<Rounded>::generate(shapeOf(operand), [&](auto index) { return numbers[index]; });
    table.shape = kept;
    return {constant(table), labels};
  }
  const LinearMap map(shapeOf(operand), kept, labels, {{0, 0, 1}});
  return {linear(kept, Piece{operand, map}), labels};
}

Value Builder::multiply(Value a, Value b) {
  const Axes shape = broadcastShape(shapeOf(a), shapeOf(b));
  const auto [left, leftLabels] = squeeze(a, shape);
  const auto [right, rightLabels] = squeeze(b, shape);
  return contract(left, leftLabels, right, rightLabels, std::ssize(shape));
}

Value Builder::contract(Value a, ArrayRef<int64_t> aLabels, Value b, ArrayRef<int64_t> bLabels,
                        int64_t rank) {
  if (isSecret(b) && !isSecret(a))
    return contract(b, bLabels, a, aLabels, rank);
  Axes shape(rank);
  for (auto [value, labels] : {std::pair(a, aLabels), std::pair(b, bLabels)})
    for (auto [label, extent] : llvm::zip_equal(labels, shapeOf(value)))
      if (label < rank)
        shape[label] = extent;
  return ContractOp::create(*this, type(shape, isSecret(a)), a, b, aLabels, bLabels, /*stacked=*/0,
                            nullptr);
}

Value Builder::linear(ArrayRef<int64_t> shape, ArrayRef<Piece> pieces) {
  if (pieces.size() == 1 && pieces[0].map.isIdentity())
    return pieces[0].value;
  // An axis of extent 1 is carried if every operand has it in the same place.
  const auto keepsUnitAxis = [&](size_t axis) {
    return shape[axis] == 1 && llvm::all_of(pieces, [&](const Piece &piece) {
             return piece.map.from.size() == shape.size() && piece.map.from[axis] == 1;
           });
  };
  const auto unit = llvm::map_to_vector(llvm::seq(shape.size()), keepsUnitAxis);

  SmallVector<Value> inputs;
  SmallVector<int64_t> carried;
  std::vector<Term> terms;
  int64_t offset = 0;
  for (const auto &[value, map] : pieces) {
    inputs.push_back(value);
    for (auto [axis, role] : llvm::enumerate(map.axes))
      carried.push_back(unit[axis] ? static_cast<int64_t>(axis) : std::max<int64_t>(role, -1));
    for (const Term &term : map.terms)
      terms.push_back({term.row, term.column + offset, term.weight, term.error});
    int64_t columns = 1;
    for (auto [extent, stride] : llvm::zip(map.from, map.columnStrides()))
      columns *= stride == 0 ? 1 : extent;
    offset += columns;
  }
  if (pieces.size() > 1)
    llvm::sort(terms, precedes);
  return linearOp(shape, inputs, carried, terms);
}

Value Builder::linearOp(ArrayRef<int64_t> shape, ValueRange inputs, ArrayRef<int64_t> carried,
                        ArrayRef<Term> terms) {
  const auto integers = [&](auto field) {
    return getDenseI64ArrayAttr(llvm::to_vector_of<int64_t>(llvm::map_range(terms, field)));
  };
  const auto reals = [&](auto field) {
    return getDenseF64ArrayAttr(llvm::to_vector_of<double>(llvm::map_range(terms, field)));
  };
  const auto real = [](const Term &term) { return term.weight.real(); };
  const auto imaginary = [](const Term &term) { return term.weight.imag(); };
  const bool whole = arithmetic.exact ||
                     (llvm::all_of(terms, [](const Term &term) { return isInt64(term.weight); }) &&
                      llvm::any_of(terms, [](const Term &term) { return !isDouble(term.weight); }));
  const auto error = [&](const Term &term) {
    return term.error +
           (whole || isDouble(term.weight) ? 0 : doublePrecision * std::abs(term.weight));
  };
  return LinearOp::create(
      *this, type(shape, llvm::any_of(inputs, isSecret)), inputs, getDenseI64ArrayAttr(carried),
      integers([](const Term &term) { return term.row; }),
      integers([](const Term &term) { return term.column; }),
      whole ? Attribute(integers(real)) : Attribute(reals(real)),
      llvm::any_of(terms, imaginary) ? reals(imaginary) : nullptr,
      llvm::any_of(terms, error) ? reals(error) : nullptr, /*stacked=*/nullptr, /*bound=*/nullptr);
}

Value Builder::zero(ArrayRef<int64_t> shape, bool secret) {
  Value value = linear(shape, {});
  value.setType(type(shape, secret));
  return value;
}

Value Builder::broadcast(Value value, ArrayRef<int64_t> shape) {
  LinearMap map = LinearMap::scaling(shapeOf(value), shape);
  int64_t copies = 1;
  for (auto [role, extent] : llvm::zip(map.axes, shape))
    if (role == LinearMap::repeated && ShapedType::isStatic(extent)) {
      role = LinearMap::active;
      copies *= extent;
    }
  for (int64_t row = 1; row < copies; ++row)
    map.terms.push_back({row, 0, 1});
  return linear(shape, Piece{value, std::move(map)});
}

Value Builder::affine(Value value, Scalar factor, Scalar offset) {
  const ArrayRef<int64_t> shape = shapeOf(value);
  const Value scaled =
      factor == Scalar(0) ? zero(shape, false)
                          : linear(shape, Piece{value, LinearMap::scaling(shape, shape, {factor})});
  if (offset == Scalar(0))
    return scaled;
  return add(scaled, number(offset, value));
}

Value Builder::within(Value value, const Table<Range> &ends) {
  const ElementsAttr unset = list(Scalar(0));
  auto note = AssumeOp::create(*this, value, unset, unset, /*proved=*/true);
  note.setPromise(ends);
  return note;
}

Value Builder::within(Value value, long double low, long double high) {
  return within(value, Table<Range>::uniform(shapeOf(value).size(), {low, high}));
}

Value Builder::polynomial(Value value, const Polynomial &polynomial) {
  return PolyvalOp::create(*this, value.getType(), value, list(polynomial.coefficients),
                           /*useful=*/nullptr, polynomial.chebyshev, /*slope=*/nullptr,
                           /*bound=*/nullptr);
}

} // namespace ringsmith::fhe
