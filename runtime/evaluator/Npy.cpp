#include "runtime/evaluator/Npy.h"

#include "runtime/evaluator/NpyHeader.h"
#include "runtime/math/Error.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstring>
#include <map>

namespace ringsmith {
namespace {

using Kind = ValueType::Kind;
/// It holds any of NumPy's integers and doubles.
using Number = std::complex<long double>;

template <typename T>
Number numberAt(const char *bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  if constexpr (std::is_arithmetic_v<T>)
    return static_cast<long double>(value);
  else
    return value;
}

Number truthAt(const char *bytes) { return *bytes != 0 ? 1 : 0; }

/// Half precision has a sign, 5 bits of exponent and 10 of fraction, and no type in C++20.
Number halfAt(const char *bytes) {
  uint16_t bits = 0;
  std::memcpy(&bits, bytes, sizeof bits);
  const int exponent = (bits >> 10) & 31;
  const int significand = (bits & 1023) + (exponent != 0 ? 1024 : 0);
  const double size =
      exponent == 31 ? HUGE_VAL : std::ldexp(significand, std::max(exponent, 1) - 25);
  return (bits >> 15) != 0 ? -size : size;
}

struct DataType {
  size_t size;
  Number (*read)(const char *);
};

template <typename T>
constexpr DataType dataType{sizeof(T), numberAt<T>};

/// By NumPy's codes, without the byte order.
const std::map<std::string_view, DataType> &dataTypes() {
  static const std::map<std::string_view, DataType> types{{"b1", {1, truthAt}},
                                                          {"u1", dataType<uint8_t>},
                                                          {"u2", dataType<uint16_t>},
                                                          {"u4", dataType<uint32_t>},
                                                          {"u8", dataType<uint64_t>},
                                                          {"i1", dataType<int8_t>},
                                                          {"i2", dataType<int16_t>},
                                                          {"i4", dataType<int32_t>},
                                                          {"i8", dataType<int64_t>},
                                                          {"f2", {2, halfAt}},
                                                          {"f4", dataType<float>},
                                                          {"f8", dataType<double>},
                                                          {"c8", dataType<std::complex<float>>},
                                                          {"c16", dataType<std::complex<double>>}};
  return types;
}

class NpyFile {
public:
  explicit NpyFile(ByteSource &file) : file(file) {
    const NpyHeader header = readHeader();
    shape = header.shape;
    columnMajor = header.columnMajor;
    const bool statesOrder = header.type.find_first_of("<>=|") == 0;
    const auto found = dataTypes().find(std::string_view(header.type).substr(statesOrder ? 1 : 0));
    require(found != dataTypes().end(),
            "it must hold integers, or floats of at most double precision, as np.save writes them");
    type = found->second;
    data = take(elementCount(shape) * type.size);
    if (header.type.starts_with('>'))
      reverseBytes(found->first.starts_with('c') ? type.size / 2 : type.size);
  }

  /// Counting in row-major order.
  Number operator[](int64_t index) const {
    int64_t position = columnMajor ? 0 : index;
    for (size_t axis = shape.size(); columnMajor && axis-- > 0; index /= shape[axis])
      position = position * shape[axis] + index % shape[axis];
    return type.read(&data[position * type.size]);
  }

  Shape shape;

private:
  void require(bool holds, const std::string &fault) const {
    if (!holds)
      throw Error(Error::Kind::Format, "cannot load " + file.name() + ": " + fault);
  }

  /// In steps, so that a false length in the header claims no more memory than the file has.
  std::string take(size_t size) {
    std::string bytes;
    while (bytes.size() < size) {
      const size_t step = std::min(size - bytes.size(), size_t{1} << 24);
      bytes.resize(bytes.size() + step);
      require(file.read(std::as_writable_bytes(std::span(bytes).last(step))) == step,
              "it is cut short, or not a .npy file");
    }
    return bytes;
  }

  NpyHeader readHeader() {
    require(take(6) == "\x93NUMPY", "it is not a .npy file");
    const std::string version = take(2);
    require(version[0] >= 1 && version[0] <= 3 && version[1] == 0, "its version is unknown");
    const size_t lengthBytes = version[0] == 1 ? 2 : 4;
    uint32_t length = 0;
    std::memcpy(&length, take(lengthBytes).data(), lengthBytes);
    require(length <= 1U << 16, "its header is too long");
    const std::optional<NpyHeader> header = parseNpyHeader(take(length));
    require(header.has_value(), "its header is damaged");
    return *header;
  }

  void reverseBytes(size_t wordSize) {
    for (size_t start = 0; start < data.size(); start += wordSize)
      std::ranges::reverse(std::span(data).subspan(start, wordSize));
  }

  ByteSource &file;
  std::string data;
  DataType type{};
  bool columnMajor = false;
};

std::string joined(const Shape &numbers) {
  std::string text;
  for (const int64_t number : numbers)
    text += (text.empty() ? "" : ", ") + std::to_string(number);
  return text;
}

const char *faultOf(Number value, const ValueType &type, Range range) {
  if (!std::isfinite(value.real()) || !std::isfinite(value.imag()))
    return "is NaN or infinite";
  if (type.kind == Kind::Complex)
    return std::abs(value) > range.high * (1 + 0x1p-50L) ? "has a modulus above its declared bound"
                                                         : nullptr;
  if (value.imag() != 0)
    return "is not real";
  if (isWhole(type) && value.real() != std::floor(value.real()))
    return "is not a whole number";
  return value.real() < range.low || value.real() > range.high ? "is outside its declared range"
                                                               : nullptr;
}

} // namespace

Array readPublicInput(ByteSource &file, const Input &input) {
  const NpyFile values(file);
  Array array{shapeWithRows(input, values.shape.empty() ? 0 : values.shape.front()), {}, {}, {}};
  Shape expected = array.shape;
  if (input.type.kind == Kind::Polynomial)
    expected.push_back(input.type.length);
  if (values.shape != expected)
    throw Error(Error::Kind::Input, input.name + " has shape (" + joined(values.shape) +
                                        "), but must have (" + joined(expected) + ")");

  const auto width = static_cast<int64_t>(widthOf(input.type));
  for (int64_t index = 0, count = elementCount(expected); index < count; ++index) {
    Number value = values[index];
    const Range range = rangeAt(input, array.shape, index / width);
    if (input.clip.value_or(false) && !faultOf(value, input.type, {-HUGE_VALL, HUGE_VALL}))
      value = std::clamp(value.real(), range.low, range.high);
    if (const char *fault = faultOf(value, input.type, range)) {
      Shape place = expected;
      for (size_t axis = place.size(); axis-- > 0; index /= expected[axis])
        place[axis] = index % expected[axis];
      throw Error(Error::Kind::Input,
                  input.name + (place.empty() ? " " : "[" + joined(place) + "] ") + fault);
    }
    if (isWhole(input.type))
      array.integers.push_back(static_cast<int64_t>(value.real()));
    else
      array.real.push_back(static_cast<double>(value.real()));
    if (input.type.kind == Kind::Complex)
      array.imaginary.push_back(static_cast<double>(value.imag()));
  }
  return array;
}

} // namespace ringsmith
