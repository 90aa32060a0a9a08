#include "passes/layout/SlotBuilder.h"

#include "dialects/fhe/Views.h"

using namespace mlir;

namespace ringsmith::layout {

Placement spanOf(uint32_t mask) {
  if (mask == 0)
    return {};
  const uint32_t shift = std::countr_zero(mask);
  return {shift, static_cast<uint32_t>(std::bit_width(mask)) - shift};
}

DenseF64ArrayAttr boundsByCiphertext(Attribute bounds, const Packing &packing) {
  const fhe::BroadcastView view(bounds);
  Packing varying = packing;
  for (auto [axis, extent] : llvm::enumerate(varying.shape))
    if (!view.variesAlong(axis))
      extent = 1;
  std::vector<int64_t> strides = varying.strides();
  std::vector<double> largest(varying.ciphertexts());
  forEachIndex(varying.shape, [&](ArrayRef<int64_t> index) {
    int64_t ciphertext = 0;
    for (auto [position, placement, stride] : llvm::zip(index, packing.layout, strides))
      ciphertext += placement.ciphertext(position) * stride;
    largest[ciphertext] = std::max(largest[ciphertext], view[index]);
  });

  for (auto [stride, extent] : llvm::zip(strides, varying.shape))
    stride = extent > 1 ? stride : 0;
  std::vector<double> result;
  forEachIndex(packing.grid(), [&](ArrayRef<int64_t> index) {
    result.push_back(largest[offsetOf(index, strides)]);
  });
  return DenseF64ArrayAttr::get(bounds.getContext(), result);
}

/// The magnitudes of a public array, or bounds on them, as an `f64` tensor.
static Attribute magnitudesOf(Value array) {
  auto constant = array.getDefiningOp<fhe::ConstantOp>();
  if (!constant)
    return attributeOf(array, "fhe.bound");
  auto values = cast<DenseElementsAttr>(constant.getValue());
  std::vector<double> magnitudes;
  const auto collect = [&](auto range) {
    for (auto value : range) {
      magnitudes.push_back(static_cast<double>(std::abs(value)));
      if (values.isSplat())
        break;
    }
  };
  if (isa<ComplexType>(values.getElementType()))
    collect(values.getValues<std::complex<double>>());
  else if (isa<FloatType>(values.getElementType()))
    collect(values.getValues<double>());
  else
    collect(values.getValues<int64_t>());
  return DenseElementsAttr::get(values.getType().clone(Float64Type::get(array.getContext())),
                                ArrayRef(magnitudes));
}

Type SlotBuilder::ciphertexts(int64_t batch, unsigned degree) {
  return rlwe::CiphertextType::get(getContext(), batch, degree, 0, false);
}

Value SlotBuilder::combine(int64_t batch, ArrayRef<Summand> terms) {
  llvm::MapVector<Value, int64_t> offsets;
  int64_t columns = 0;
  SparseMatrix matrix;
  std::vector<bool> copied(batch);
  bool identity = std::cmp_equal(terms.size(), batch);
  for (const Summand &term : terms) {
    const auto [entry, isNew] = offsets.insert({term.value, columns});
    if (isNew)
      columns += rlwe::batchOf(term.value);
    matrix.add(term.row, entry->second + term.index, term.weight);
    identity = identity && term.row == term.index && term.weight == 1 && !copied[term.row];
    copied[term.row] = true;
  }
  if (identity && offsets.size() == 1 && columns == batch)
    return terms.front().value;
  return rlwe::CombineOp::create(*this, ciphertexts(batch), llvm::to_vector(offsets.keys()),
                                 matrix.rows, matrix.columns,
                                 getWeightsAttr(*this, matrix.weights));
}

Value SlotBuilder::sum(int64_t batch, ArrayRef<Summand> terms) {
  DenseSet<Value> costly;
  for (const Summand &term : terms)
    if (scheme.spendsLevel(term.weight))
      costly.insert(term.value);
  std::vector<Summand> weighted, rest;
  for (const Summand &term : terms)
    (costly.contains(term.value) ? weighted : rest).push_back(term);
  if (weighted.empty() || rest.empty())
    return combine(batch, terms);

  const Value part = combine(batch, weighted);
  for (int64_t row = 0; row < batch; ++row)
    rest.push_back({row, part, row});
  return combine(batch, rest);
}

Value SlotBuilder::dot(int64_t batch, Value lhs, Value rhs, const Products &products,
                       double overlap) {
  auto op = rlwe::DotOp::create(*this, ciphertexts(batch, rlwe::isCiphertext(rhs) ? 2 : 1), lhs,
                                rhs, products.rows, products.lhs, products.rhs);
  if (overlap < 1 && !scheme.setting.plain.exact())
    op->setAttr(rlwe::overlapAttrName, getF64FloatAttr(overlap));
  return op;
}

Value SlotBuilder::rotate(int64_t batch, Value input, ArrayRef<Rotation> terms) {
  std::vector<int32_t> rows, columns, galois;
  for (const Rotation &term : terms) {
    rows.push_back(static_cast<int32_t>(term.row));
    columns.push_back(static_cast<int32_t>(term.column));
    galois.push_back(term.galois);
  }
  return rlwe::RotateOp::create(*this, ciphertexts(batch), input, rows, columns, galois);
}

Value SlotBuilder::encode(Value array, const Packing &packing, Attribute bounds) {
  auto op = rlwe::EncodeOp::create(*this, rlwe::PlaintextType::get(context, packing.ciphertexts()),
                                   array, getDenseI64ArrayAttr(packing.shape),
                                   getLayoutAttr(context, packing.layout));
  if (bounds)
    op->setAttr(rlwe::boundAttrName, bounds);
  return op;
}

Value SlotBuilder::encode(Value array, const Packing &packing) {
  return encode(array, packing,
                scheme.setting.plain.exact() ? nullptr
                                             : boundsByCiphertext(magnitudesOf(array), packing));
}

Value SlotBuilder::encode(Placement span, ArrayRef<Pattern> patterns) {
  const Shape shape{std::ssize(patterns), int64_t{1} << span.bits};
  const Packing packing(shape, {{}, span});
  const auto constant = [&](Type element, Type stored, auto convert) -> Value {
    std::vector<decltype(convert(PatternEntry{}))> values(shape[0] * shape[1]);
    for (auto [number, pattern] : llvm::enumerate(patterns))
      for (const PatternEntry &entry : pattern)
        values[(number << span.bits) + entry.slot] = convert(entry);
    const ArrayRef<char> bytes(reinterpret_cast<const char *>(values.data()),
                               values.size() * sizeof(values[0]));
    return fhe::ConstantOp::create(
        *this, RankedTensorType::get(shape, element),
        DenseElementsAttr::getFromRawBuffer(RankedTensorType::get(shape, stored), bytes), nullptr);
  };
  if (scheme.setting.plain.exact())
    return encode(
        constant(getType<fhe::IntType>(), getI64Type(),
                 [](const PatternEntry &entry) { return static_cast<int64_t>(entry.real); }),
        packing);

  const auto complexOf = [](const PatternEntry &entry) {
    return std::complex<double>(Weight(entry.real, entry.imaginary));
  };
  std::vector<double> bounds(patterns.size());
  bool real = true;
  for (auto [pattern, bound] : llvm::zip(patterns, bounds))
    for (const PatternEntry &entry : pattern) {
      bound = std::max(bound, std::abs(complexOf(entry)));
      real &= entry.imaginary == 0;
    }
  const Value array =
      real ? constant(getType<fhe::RealType>(), getF64Type(),
                      [](const PatternEntry &entry) { return static_cast<double>(entry.real); })
           : constant(getType<fhe::ComplexType>(), ComplexType::get(getF64Type()), complexOf);
  return encode(array, packing, getDenseF64ArrayAttr(bounds));
}

Value SlotBuilder::addMoved(Value value, uint32_t bits, bool backwards) {
  const int64_t batch = rlwe::batchOf(value);
  for (; bits != 0; bits &= bits - 1) {
    const uint32_t bit = bits & -bits;
    const int32_t galois = slots.galois(backwards ? slots.negate(bit) : bit);
    std::vector<Rotation> terms;
    for (int64_t i = 0; i < batch; ++i)
      terms.insert(terms.end(), {{i, i, 1}, {i, i, galois}});
    value = rotate(batch, value, terms);
  }
  return value;
}

Value SlotBuilder::spread(Value value, uint32_t bits) { return addMoved(value, bits, true); }

Value SlotBuilder::fold(Value value, uint32_t bits, uint32_t kept, bool repeat, Weight weight) {
  value = addMoved(value, bits, false);
  const uint32_t interior = slots.interior(bits, kept);
  if (interior == 0 && weight == Weight(1))
    return value;

  const Placement span = spanOf(interior);
  Pattern mask;
  for (uint32_t i = 0; i < 1U << span.bits; ++i)
    if ((span.slot(i) & interior) == 0)
      mask.push_back({i, weight.real(), weight.imag()});
  Products products;
  for (int64_t i = 0; i < rlwe::batchOf(value); ++i)
    products.add(i, i, 0);
  value = dot(rlwe::batchOf(value), value, encode(span, mask), products,
              repeat ? std::ldexp(1, -std::popcount(interior)) : 1);
  return repeat ? spread(value, interior) : value;
}

} // namespace ringsmith::layout
