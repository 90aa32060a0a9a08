#include "passes/layout/SlotBuilder.h"

#include "dialects/fhe/Builder.h"
#include "dialects/fhe/Views.h"

#include "llvm/ADT/StableHashing.h"

using namespace mlir;

namespace ringsmith::layout {

using fhe::forEachIndex;

std::vector<int32_t> broadcastIndices(const Packing &part, const Packing &whole) {
  Shape strides = part.strides();
  for (auto [stride, extent] : llvm::zip(strides, part.shape))
    stride = extent > 1 ? stride : 0;
  std::vector<int32_t> indices;
  forEachIndex(whole.grid(), [&](ArrayRef<int64_t> index) {
    indices.push_back(static_cast<int32_t>(fhe::dot(index, strides)));
  });
  return indices;
}

DenseF64ArrayAttr boundsByCiphertext(Attribute bounds, const Packing &packing) {
  const fhe::BroadcastView view(bounds);
  Packing varying = packing;
  for (auto [axis, extent] : llvm::enumerate(varying.shape))
    if (!view.variesAlong(axis))
      extent = 1;
  const Shape strides = varying.strides();
  std::vector<double> largest(varying.ciphertexts());
  forEachIndex(varying.shape, [&](ArrayRef<int64_t> index) {
    int64_t ciphertext = 0;
    for (auto [position, placement, stride] : llvm::zip(index, packing.layout, strides))
      ciphertext += placement.ciphertext(position) * stride;
    largest[ciphertext] = std::max(largest[ciphertext], view[index]);
  });
  return DenseF64ArrayAttr::get(bounds.getContext(),
                                llvm::map_to_vector(broadcastIndices(varying, packing),
                                                    [&](int32_t i) { return largest[i]; }));
}

/// The magnitudes of a public array, or bounds on them, as an `f64` tensor.
static Attribute magnitudesOf(Value array) {
  auto constant = array.getDefiningOp<fhe::ConstantOp>();
  if (!constant || fhe::Numbers(constant.getValue()).isLarge())
    return fhe::boundOf(array);
  return fhe::boundAttribute(array.getContext(),
                             fhe::Numbers(constant.getValue()).table().map(magnitudeOf));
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

Value SlotBuilder::times(Value value, Value plain, double overlap) {
  Products products;
  for (const int64_t i : llvm::seq(rlwe::batchOf(value)))
    products.add(i, i, 0);
  return dot(rlwe::batchOf(value), value, plain, products, overlap);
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

template <typename Number>
Value SlotBuilder::denseArrayOf(const Patterns &patterns, RankedTensorType type, Type stored) {
  std::vector<Number> values(type.getNumElements());
  patterns.fill([&](size_t pattern, uint32_t slot, Weight weight) {
    if constexpr (std::is_arithmetic_v<Number>)
      values[(pattern << patterns.span.bits) + slot] = static_cast<Number>(weight.real());
    else
      values[(pattern << patterns.span.bits) + slot] = Number(weight);
  });
  const ArrayRef<char> bytes(reinterpret_cast<const char *>(values.data()),
                             values.size() * sizeof(Number));
  return fhe::ConstantOp::create(*this, type,
                                 DenseElementsAttr::getFromRawBuffer(type.clone(stored), bytes),
                                 nullptr, nullptr);
}

// The host spells this out when it loads the program: a sparse matrix times the constant 1.
Value SlotBuilder::sparseArrayOf(const Patterns &patterns, RankedTensorType type) {
  fhe::LinearMap map({}, type.getShape(), fhe::Axes(2, fhe::LinearMap::active));
  patterns.fill([&](size_t pattern, uint32_t slot, Weight weight) {
    map.terms.push_back({static_cast<int64_t>((pattern << patterns.span.bits) + slot), 0, weight});
  });
  llvm::sort(map.terms, fhe::precedes);
  fhe::Builder builder(getLoc(), *this, type.getElementType());
  return builder.linear(
      type.getShape(),
      fhe::Piece{builder.constant(fhe::Table<fhe::Scalar>({}, 1)), std::move(map)});
}

// So it does with this: the recipe's terms times its table, whose second axis is carried.
Value SlotBuilder::arrayOf(const Recipe &recipe, RankedTensorType type) {
  fhe::Builder builder(getLoc(), *this, type.getElementType());
  const int64_t chunk = type.getShape().back();
  const fhe::Axes shape{std::ssize(recipe.table) / chunk, chunk};
  const Value table = fhe::ConstantOp::create(
      *this, type.clone(shape),
      fhe::toAttribute(context, shape, recipe.table, shared.ring.isExact()), nullptr, nullptr);
  const fhe::Axes axes{fhe::LinearMap::active, fhe::LinearMap::active, 1};
  return builder.linear(type.getShape(), fhe::Piece{table, fhe::LinearMap(shape, type.getShape(),
                                                                          axes, recipe.terms)});
}

Value SlotBuilder::encode(const Patterns &patterns) {
  const BitField span = patterns.span;
  const Shape shape{std::ssize(patterns.bounds), int64_t{1} << span.bits};
  const DenseF64ArrayAttr bounds =
      shared.ring.isExact() ? nullptr : getDenseF64ArrayAttr(patterns.bounds);
  if (shared.sketch)
    return rlwe::DiagonalsOp::create(*this, rlwe::PlaintextType::get(context, shape[0]),
                                     patterns.digest, std::bit_ceil(span.mask() + 1), bounds);

  const Type element = shared.ring.isExact() ? Type(getType<fhe::IntType>())
                       : patterns.isComplex  ? Type(getType<fhe::ComplexType>())
                                             : getType<fhe::RealType>();
  if (patterns.recipe) {
    const BitField chunk{span.shift, patterns.recipe->chunkBits};
    const BitField rest{span.shift + chunk.bits, span.bits - chunk.bits};
    const Shape cut{shape[0], int64_t{1} << rest.bits, int64_t{1} << chunk.bits};
    return encode(arrayOf(*patterns.recipe, RankedTensorType::get(cut, element)),
                  Packing(cut, {{}, rest.placement(), chunk.placement()}), bounds);
  }
  const auto type = RankedTensorType::get(shape, element);
  // A term takes three numbers, and small arrays are not worth an op.
  constexpr size_t sparseRatio = 8, smallArray = size_t{1} << 16;
  const Value array =
      std::cmp_greater(type.getNumElements(), std::max(sparseRatio * patterns.entries, smallArray))
          ? sparseArrayOf(patterns, type)
      : shared.ring.isExact() ? denseArrayOf<int64_t>(patterns, type, getI64Type())
      : patterns.isComplex
          ? denseArrayOf<std::complex<double>>(patterns, type, ComplexType::get(getF64Type()))
          : denseArrayOf<double>(patterns, type, getF64Type());
  return encode(array, Packing(shape, {{}, span.placement()}), bounds);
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

Value SlotBuilder::keepFirst(Value value, uint32_t interior, bool repeat, Weight weight) {
  if (interior == 0 && weight == Weight(1))
    return value;
  const BitField span = BitField::covering(interior);
  const std::complex<double> rounded(weight);
  const Patterns mask{span,
                      {std::abs(rounded)},
                      llvm::stable_hash_combine(interior, llvm::bit_cast<uint64_t>(rounded.real()),
                                                llvm::bit_cast<uint64_t>(rounded.imag())),
                      size_t{1} << std::popcount(span.mask() & ~interior),
                      weight.imag() != 0,
                      [&](Patterns::Set set) {
                        for (uint32_t slot = 0; slot < 1U << span.bits; ++slot)
                          if ((slot << span.shift & interior) == 0)
                            set(0, slot, weight);
                      }};
  value = times(value, encode(mask), repeat ? std::ldexp(1, -std::popcount(interior)) : 1);
  return repeat ? spread(value, interior) : value;
}

Value SlotBuilder::fold(Value value, uint32_t bits, uint32_t kept, bool repeat, Weight weight) {
  const uint32_t interior = shared.slots.interior(bits, kept);
  return keepFirst(addMoved(value, bits, false), interior, repeat, weight);
}

Value SlotBuilder::foldProducts(Value value, uint32_t bits, uint32_t kept, bool repeat) {
  const int64_t batch = rlwe::batchOf(value);
  for (uint32_t left = bits; left != 0; left &= left - 1) {
    std::vector<Rotation> terms;
    Products products;
    for (int64_t i = 0; i < batch; ++i) {
      terms.push_back({i, i, shared.slots.galois(left & -left)});
      products.add(i, i, i);
    }
    value = dot(batch, value, rotate(batch, value, terms), products);
  }
  return keepFirst(value, shared.slots.interior(bits, kept), repeat, 1);
}

} // namespace ringsmith::layout
