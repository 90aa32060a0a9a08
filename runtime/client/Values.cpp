#include "runtime/client/Values.h"

#include "runtime/kernels/Sampling.h"
#include "runtime/math/Multiplier.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ringsmith {
namespace {

using Kind = ValueType::Kind;

void reduceIntegers(Array &array, uint64_t modulus) {
  const Multiplier reduce(1, modulus);
  for (int64_t &value : array.integers)
    value = static_cast<int64_t>(reduce(value));
}

} // namespace

int64_t elementCount(const Shape &shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

Shape shapeWithRows(const Port &port, int64_t rows) {
  Shape shape = port.shape;
  if (port.anyRows)
    shape.front() = rows;
  return shape;
}

Array intoSpace(Array declared, const ValueType &type, const PlainSpace &plain, uint64_t modulus) {
  if (!isWhole(type))
    return declared;
  Array result{std::move(declared.shape), {}, {}, {}};
  if (!plain.exact()) {
    result.real.assign(declared.integers.begin(), declared.integers.end());
    result.integers = std::move(declared.integers);
    return result;
  }
  // Declared residues are within their own modulus.
  if (modulus != 0 && (type.kind == Kind::Integer || type.modulus > modulus))
    reduceIntegers(declared, modulus);
  const size_t spread = std::max(plain.polynomialLength, 1U) / widthOf(type);
  if (spread == 1) {
    result.integers = std::move(declared.integers);
    return result;
  }
  result.integers.resize(declared.integers.size() * spread);
  for (size_t i = 0; i < declared.integers.size(); ++i)
    result.integers[i * spread] = declared.integers[i];
  return result;
}

Array outOfSpace(Array computed, const ValueType &type, const PlainSpace &plain, uint64_t modulus) {
  if (!isWhole(type)) {
    computed.imaginary.resize(type.kind == Kind::Complex ? computed.real.size() : 0);
    return computed;
  }
  Array result{std::move(computed.shape), {}, {}, {}};
  if (plain.exact()) {
    const size_t spread = std::max(plain.polynomialLength, 1U) / widthOf(type);
    std::vector<int64_t> &values = result.integers = std::move(computed.integers);
    if (spread == 1 && type.kind != Kind::Integer && modulus != 0 && modulus == type.modulus)
      return result;
    const size_t count = values.size() / spread;
    for (size_t i = 0; i < count; ++i)
      values[i] = modulus != 0 ? centreResidue(values[i * spread], modulus) : values[i * spread];
    values.resize(count);
  } else {
    for (const double value : computed.real)
      result.integers.push_back(std::llrint(value));
  }
  if (type.kind != Kind::Integer)
    reduceIntegers(result, type.kind == Kind::Bit ? 2 : type.modulus);
  return result;
}

void clampToLimits(Array &result, const Output &output) {
  if (const std::optional<Limits> &limits = output.limits)
    for (double &value : result.real)
      value = std::min(std::max(value, limits->low), limits->high);
}

int64_t positionIn(const Shape &extents, const Shape &shape, int64_t index, int64_t firstRow) {
  int64_t position = 0;
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    position +=
        stride * std::min(index % shape[axis] + (axis == 0 ? firstRow : 0), extents[axis] - 1);
    index /= shape[axis];
    stride *= extents[axis];
  }
  return position;
}

Array window(const Array &array, const Shape &shape, int64_t firstRow) {
  if (shape == array.shape && firstRow == 0)
    return array;
  const auto gather = [&]<typename T>(const std::vector<T> &values) {
    std::vector<T> result;
    const int64_t count = values.empty() ? 0 : elementCount(shape);
    const int64_t width = values.empty() ? 0 : std::ssize(values) / elementCount(array.shape);
    for (int64_t index = 0; index < count; ++index) {
      const auto first = values.begin() + positionIn(array.shape, shape, index, firstRow) * width;
      result.insert(result.end(), first, first + width);
    }
    return result;
  };
  return {shape, gather(array.real), gather(array.imaginary), gather(array.integers)};
}

Range rangeAt(const Input &input, const Shape &shape, int64_t index) {
  const Kind kind = input.type.kind;
  if (kind == Kind::Bit || kind == Kind::Modular || kind == Kind::Polynomial)
    return {0, static_cast<long double>(kind == Kind::Bit ? 1 : input.type.modulus - 1)};
  const int64_t position = positionIn(input.rangeShape, shape, index);
  return {kind == Kind::Complex ? 0 : input.low[position], input.high[position]};
}

double largestOf(const Input &input) {
  long double largest = input.type.kind == Kind::Bit ? 1 : 0;
  for (const std::vector<long double> *ends : {&input.low, &input.high})
    for (const long double end : *ends)
      largest = std::max(largest, std::abs(end));
  return static_cast<double>(largest);
}

Array randomValues(const Input &input) {
  const size_t width = widthOf(input.type);
  const SecretVector<uint64_t> words = sampleWords(elementCount(input.shape) * width);
  Array array{input.shape, {}, {}, {}};
  for (size_t i = 0; i < words.size(); ++i) {
    const auto [low, high] = rangeAt(input, input.shape, static_cast<int64_t>(i / width));
    const long double value = std::lerp(low, high, 0x1p-64L * words[i]);
    if (isWhole(input.type))
      array.integers.push_back(std::llrint(value));
    else
      array.real.push_back(static_cast<double>(value));
  }
  return array;
}

} // namespace ringsmith
