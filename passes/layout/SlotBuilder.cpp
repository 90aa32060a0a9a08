#include "passes/layout/SlotBuilder.h"

#include "dialects/fhe/Views.h"

#include "llvm/ADT/StableHashing.h"

using namespace mlir;

namespace ringsmith::layout {

using fhe::forEachIndex;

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
    result.push_back(largest[fhe::dot(index, strides)]);
  });
  return DenseF64ArrayAttr::get(bounds.getContext(), result);
}

/// The magnitudes of a public array, or bounds on them, as an `f64` tensor.
static Attribute magnitudesOf(Value array) {
  auto constant = array.getDefiningOp<fhe::ConstantOp>();
  if (!constant)
    return fhe::boundOf(array);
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

Value SlotBuilder::combine(int64_t batch, ArrayRef<Summand> terms) {
  llvm::MapVector<Value, int64_t> offsets;
  int64_t columns = 0;
  rs::SparseMatrix matrix;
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
                                 rs::getWeightsAttr(*this, matrix.weights), nullptr);
}

Value SlotBuilder::sum(int64_t batch, ArrayRef<Summand> terms) {
  DenseSet<Value> costly;
  for (const Summand &term : terms)
    if (shared.ring.spendsLevel(term.weight))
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

Value SlotBuilder::sum(int64_t batch, ArrayRef<Value> values) {
  std::vector<Summand> terms;
  for (const Value value : values)
    for (int64_t row = 0; row < batch; ++row)
      terms.push_back({row, value, row});
  return combine(batch, terms);
}

Value SlotBuilder::dot(int64_t batch, Value lhs, Value rhs, const Products &products,
                       double overlap) {
  // The overlap is of magnitudes, which say nothing of exact noise.
  const FloatAttr share =
      overlap < 1 && !shared.ring.isExact() ? getF64FloatAttr(overlap) : nullptr;
  return rlwe::DotOp::create(
      *this, ciphertexts(batch), lhs, rhs, getDenseI32ArrayAttr(products.rows),
      getDenseI32ArrayAttr(products.lhs), getDenseI32ArrayAttr(products.rhs), share, nullptr);
}

// A term that has no key of its own takes several steps, and waits for the others after its last.
Value SlotBuilder::rotate(int64_t batch, Value input, ArrayRef<Rotation> terms) {
  const auto routes = llvm::map_to_vector(
      terms, [&](const Rotation &term) { return shared.routes.stepsTo(term.galois); });
  const size_t longest =
      std::ranges::max(routes, {}, [](const auto &route) { return route.size(); }).size();
  for (size_t step = 0; step < longest; ++step) {
    const bool isLast = step + 1 == longest;
    std::vector<int32_t> rows, columns, galois;
    for (auto [number, term, route] : llvm::enumerate(terms, routes)) {
      rows.push_back(static_cast<int32_t>(isLast ? term.row : number));
      columns.push_back(static_cast<int32_t>(step == 0 ? term.column : number));
      galois.push_back(step < route.size() ? route[step] : 1);
    }
    input = rlwe::RotateOp::create(*this, ciphertexts(isLast ? batch : std::ssize(terms)), input,
                                   rows, columns, galois, nullptr);
  }
  return input;
}

Value SlotBuilder::encode(Value array, const Packing &packing, DenseF64ArrayAttr bounds) {
  const auto packed = RankedTensorType::get(packing.shape, fhe::elementOf(array),
                                            rs::LayoutAttr::get(context, packing.layout));
  return rlwe::EncodeOp::create(*this, rlwe::PlaintextType::get(context, packing.ciphertexts()),
                                array, packed, bounds);
}

Value SlotBuilder::encode(Value array, const Packing &packing) {
  return encode(array, packing,
                shared.ring.isExact() ? nullptr : boundsByCiphertext(magnitudesOf(array), packing));
}

static std::complex<double> valueOf(const PatternEntry &entry) {
  return std::complex<double>(Weight(entry.real, entry.imaginary));
}

Value SlotBuilder::constantOf(BitField span, ArrayRef<Pattern> patterns) {
  const Shape shape{std::ssize(patterns), int64_t{1} << span.bits};
  const auto constant = [&](Type element, Type stored, auto convert) -> Value {
    std::vector<decltype(convert(PatternEntry{}))> values(shape[0] * shape[1]);
    for (auto [number, pattern] : llvm::enumerate(patterns))
      for (const PatternEntry &entry : pattern)
        values[(number << span.bits) + entry.slot] = convert(entry);
    const ArrayRef<char> bytes(reinterpret_cast<const char *>(values.data()),
                               values.size() * sizeof(values[0]));
    return fhe::ConstantOp::create(
        *this, RankedTensorType::get(shape, element),
        DenseElementsAttr::getFromRawBuffer(RankedTensorType::get(shape, stored), bytes), nullptr,
        nullptr);
  };
  if (shared.ring.isExact())
    return constant(getType<fhe::IntType>(), getI64Type(),
                    [](const PatternEntry &entry) { return static_cast<int64_t>(entry.real); });
  if (llvm::all_of(patterns, [](const Pattern &pattern) {
        return llvm::all_of(pattern,
                            [](const PatternEntry &entry) { return entry.imaginary == 0; });
      }))
    return constant(getType<fhe::RealType>(), getF64Type(),
                    [](const PatternEntry &entry) { return static_cast<double>(entry.real); });
  return constant(getType<fhe::ComplexType>(), ComplexType::get(getF64Type()), valueOf);
}

Value SlotBuilder::encode(BitField span, ArrayRef<Pattern> patterns) {
  std::vector<double> largest;
  llvm::stable_hash digest = span.mask();
  for (const Pattern &pattern : patterns) {
    double &bound = largest.emplace_back();
    for (const PatternEntry &entry : pattern) {
      const std::complex<double> value = valueOf(entry);
      bound = std::max(bound, std::abs(value));
      digest = llvm::stable_hash_combine(digest, entry.slot + (largest.size() << span.bits),
                                         llvm::bit_cast<uint64_t>(value.real()),
                                         llvm::bit_cast<uint64_t>(value.imag()));
    }
  }
  const DenseF64ArrayAttr bounds = shared.ring.isExact() ? nullptr : getDenseF64ArrayAttr(largest);
  if (shared.sketch)
    return rlwe::DiagonalsOp::create(*this, rlwe::PlaintextType::get(context, std::ssize(patterns)),
                                     digest, std::bit_ceil(span.mask() + 1), bounds);
  const Packing packing({std::ssize(patterns), int64_t{1} << span.bits}, {{}, span.placement()});
  return encode(constantOf(span, patterns), packing, bounds);
}

Value SlotBuilder::addMoved(Value value, uint32_t bits, bool backwards) {
  const int64_t batch = rlwe::batchOf(value);
  for (; bits != 0; bits &= bits - 1) {
    const uint32_t bit = bits & -bits;
    const int32_t galois = shared.slots.galois(backwards ? shared.slots.negate(bit) : bit);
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
  const uint32_t interior = shared.slots.interior(bits, kept);
  if (interior == 0 && weight == Weight(1))
    return value;

  const BitField span = BitField::covering(interior);
  Pattern mask;
  for (uint32_t i = 0; i < 1U << span.bits; ++i)
    if ((i << span.shift & interior) == 0)
      mask.push_back({i, weight.real(), weight.imag()});
  Products products;
  for (int64_t i = 0; i < rlwe::batchOf(value); ++i)
    products.add(i, i, 0);
  value = dot(rlwe::batchOf(value), value, encode(span, mask), products,
              repeat ? std::ldexp(1, -std::popcount(interior)) : 1);
  return repeat ? spread(value, interior) : value;
}

} // namespace ringsmith::layout
