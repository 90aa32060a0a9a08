#include "runtime/evaluator/Npy.h"

#include "runtime/math/Error.h"

#include <algorithm>
#include <charconv>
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

struct DataType {
  size_t size;
  Number (*read)(const char *);
};

template <typename T>
constexpr DataType dataType{sizeof(T), numberAt<T>};

class NpyFile {
public:
  explicit NpyFile(ByteSource &file) : file(file) {
    require(take(6) == "\x93NUMPY", "it is not a .npy file");
    const size_t lengthBytes = take(2).front() == 1 ? 2 : 4;
    uint32_t length = 0;
    std::memcpy(&length, take(lengthBytes).data(), lengthBytes);
    require(length <= 1U << 16, "its header is too long");
    header = take(length);

    const std::map<std::string_view, DataType> types{{"|b1", dataType<uint8_t>},
                                                     {"|u1", dataType<uint8_t>},
                                                     {"<u2", dataType<uint16_t>},
                                                     {"<u4", dataType<uint32_t>},
                                                     {"<u8", dataType<uint64_t>},
                                                     {"|i1", dataType<int8_t>},
                                                     {"<i2", dataType<int16_t>},
                                                     {"<i4", dataType<int32_t>},
                                                     {"<i8", dataType<int64_t>},
                                                     {"<f4", dataType<float>},
                                                     {"<f8", dataType<double>},
                                                     {"<c8", dataType<std::complex<float>>},
                                                     {"<c16", dataType<std::complex<double>>}};
    const auto found = types.find(between("'descr': '", '\''));
    require(found != types.end(),
            "it must hold little-endian integers, or floats of single or double precision");
    type = found->second;
    columnMajor = between("'fortran_order': ", ',') == "True";
    readShape();
    const int64_t count = elementCount(shape);
    data = take(count * type.size);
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

  std::string_view between(std::string_view opening, char closing) const {
    const size_t start = header.find(opening);
    require(start != std::string::npos, "it is not a plain array of numbers");
    const std::string_view rest = std::string_view(header).substr(start + opening.size());
    return rest.substr(0, rest.find(closing));
  }

  void readShape() {
    const std::string_view text = between("'shape': (", ')');
    double count = 1;
    for (size_t at = 0; (at = text.find_first_not_of(", ", at)) != std::string_view::npos;) {
      int64_t &extent = shape.emplace_back();
      const auto [end, error] = std::from_chars(&text[at], text.data() + text.size(), extent);
      count *= std::max(static_cast<double>(extent), 1.0);
      require(error == std::errc() && extent >= 0 && count <= 0x1p40, "its shape is invalid");
      at = end - text.data();
    }
  }

  ByteSource &file;
  std::string header, data;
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
    const Number value = values[index];
    if (const char *fault =
            faultOf(value, input.type, rangeAt(input, array.shape, index / width))) {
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
