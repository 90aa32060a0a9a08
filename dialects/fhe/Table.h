// Small arrays at compile time: constants, and what is known of each element of a value.

#pragma once

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"

#include <complex>
#include <cstring>
#include <vector>

namespace ringsmith::fhe {

/// Extents, strides, labels or an index: one number an axis.
using Axes = llvm::SmallVector<int64_t, 4>;

/// A constant of any arithmetic. A long double holds every int64 exactly.
using Scalar = std::complex<long double>;

/// The relative error of one operation on doubles, and on long doubles.
inline constexpr long double doublePrecision = 0x1p-53L, extendedPrecision = 0x1p-64L;

inline bool isWhole(Scalar x) { return x.imag() == 0 && x.real() == std::rint(x.real()); }
inline bool isInt64(Scalar x) { return isWhole(x) && -0x1p63L <= x.real() && x.real() < 0x1p63L; }
inline bool isDouble(Scalar x) { return Scalar(std::complex<double>(x)) == x; }
/// Or the negative of one. Multiplying by it never rounds.
inline bool isPowerOfTwo(Scalar x) {
  int exponent = 0;
  return x.imag() == 0 && std::abs(std::frexp(x.real(), &exponent)) == 0.5L;
}
inline bool isFinite(Scalar x) { return std::isfinite(x.real()) && std::isfinite(x.imag()); }

inline int64_t sizeOf(llvm::ArrayRef<int64_t> shape) {
  return mlir::ShapedType::getNumElements(shape);
}

/// Calls `body` with each index of `shape`, in row-major order.
template <typename Body>
void forEachIndex(llvm::ArrayRef<int64_t> shape, const Body &body) {
  Axes index(shape.size());
  for (int64_t left = sizeOf(shape); left > 0; --left) {
    body(llvm::ArrayRef<int64_t>(index));
    for (size_t axis = shape.size(); axis-- > 0; index[axis] = 0)
      if (++index[axis] < shape[axis])
        break;
  }
}

/// The shape to which `a` and `b`, of one rank, broadcast.
inline Axes broadcastShape(llvm::ArrayRef<int64_t> a, llvm::ArrayRef<int64_t> b) {
  Axes shape(a);
  for (auto [extent, other] : llvm::zip_equal(shape, b))
    extent = extent == 1 ? other : extent;
  return shape;
}

/// A row-major array that stands for all those to which it broadcasts.
template <typename T>
struct Table {
  Table() = default;
  explicit Table(llvm::ArrayRef<int64_t> shape, const T &fill = {})
      : shape(shape), data(sizeOf(shape), fill) {}

  static Table uniform(size_t rank, T value) { return Table(Axes(rank, 1), value); }

  int64_t offset(llvm::ArrayRef<int64_t> index) const {
    int64_t offset = 0;
    for (size_t axis = 0; axis < shape.size(); ++axis)
      if (shape[axis] > 1)
        offset = offset * shape[axis] + index[axis];
    return offset;
  }
  T &operator[](llvm::ArrayRef<int64_t> index) { return data[offset(index)]; }
  const T &operator[](llvm::ArrayRef<int64_t> index) const { return data[offset(index)]; }

  /// The table of `function` at each index of `shape`.
  template <typename Function>
  static Table generate(llvm::ArrayRef<int64_t> shape, const Function &function) {
    Table table;
    table.shape.assign(shape.begin(), shape.end());
    table.data.reserve(sizeOf(shape));
    forEachIndex(shape, [&](auto index) { table.data.push_back(function(index)); });
    return table;
  }

  template <typename Function>
  auto map(const Function &function) const {
    return Table<decltype(function(data[0]))>::generate(
        shape, [&](auto index) { return function((*this)[index]); });
  }

  /// Cuts each axis along which nothing varies to extent 1.
  void compact() {
    int64_t stride = 1;
    for (size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) {
      bool varies = shape[axis] == 1;
      for (int64_t i = stride; !varies && i < std::ssize(data); ++i)
        varies = i / stride % shape[axis] != 0 && !(data[i] == data[i - stride]);
      if (varies)
        continue;
      Axes smaller = shape;
      smaller[axis] = 1;
      *this = generate(smaller, [&](auto index) { return (*this)[index]; });
    }
  }

  Axes shape;
  std::vector<T> data;
};

/// The table of `function` on the elements of `a` and `b`, which are broadcast together.
template <typename A, typename B, typename Function>
auto zipTables(const Table<A> &a, const Table<B> &b, const Function &function) {
  return Table<decltype(function(a.data[0], b.data[0]))>::generate(
      broadcastShape(a.shape, b.shape), [&](auto index) { return function(a[index], b[index]); });
}

/// Reads the `f64`, `complex<f64>` or `i64` elements of an attribute in place.
class Numbers {
public:
  explicit Numbers(mlir::Attribute attribute);

  Scalar operator[](int64_t offset) const {
    const auto read = [&](int64_t word) {
      int64_t bits = 0;
      std::memcpy(&bits, bytes.data() + word * sizeof(bits), sizeof(bits));
      return bits;
    };
    offset = splat ? 0 : offset;
    if (complex)
      return {std::bit_cast<double>(read(2 * offset)), std::bit_cast<double>(read(2 * offset + 1))};
    return integers ? static_cast<long double>(read(offset)) : std::bit_cast<double>(read(offset));
  }
  Scalar at(llvm::ArrayRef<int64_t> index) const {
    int64_t offset = 0;
    for (auto [extent, position] : llvm::zip(shape, index))
      offset = offset * extent + position;
    return (*this)[offset];
  }
  std::vector<Scalar> list() const;
  /// They are compacted.
  Table<Scalar> table() const;
  bool areWhole() const;
  /// Whether there are too many to copy, or to list as terms.
  bool isLarge() const { return !splat && sizeOf(shape) > int64_t{1} << 22; }

  llvm::ArrayRef<int64_t> shape;
  bool splat = false;

private:
  llvm::ArrayRef<char> bytes;
  bool integers, complex;
};

/// A tensor of `i64` if `integers`, or if all are int64 and some too wide for a double. Otherwise
/// it is of `f64` or `complex<f64>`.
mlir::DenseElementsAttr toAttribute(mlir::MLIRContext *context, llvm::ArrayRef<int64_t> shape,
                                    llvm::ArrayRef<Scalar> numbers, bool integers);

} // namespace ringsmith::fhe
