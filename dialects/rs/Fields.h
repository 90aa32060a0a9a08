// The syntax of the parameters that Fields.td declares.

#pragma once

#include "runtime/format/Manifest.h"

#include "mlir/IR/DialectImplementation.h"

namespace ringsmith {

inline llvm::hash_code hash_value(Window window) { // NOLINT(readability-identifier-naming)
  return llvm::hash_combine(window.first, window.end);
}

inline llvm::hash_code hash_value(const Layout &layout) { // NOLINT(readability-identifier-naming)
  llvm::hash_code hash{0};
  for (const Placement &axis : layout)
    hash = llvm::hash_combine(hash, llvm::ArrayRef(axis.bits));
  return hash;
}

namespace rs {

/// A double that MLIR can hash.
struct Real {
  Real(double value = 0) : value(value) {}
  operator double() const { return value; }
  friend llvm::hash_code hash_value(Real real) { // NOLINT(readability-identifier-naming)
    return llvm::hash_value(llvm::bit_cast<uint64_t>(real.value));
  }

  double value;
};

template <typename T>
concept List = requires(T list) { list.front(); };
template <typename T>
concept Optional = requires(T optional) { optional.has_value(); };

/// An enumeration is a keyword, a window is `first:end`, and a list stands in brackets.
template <typename T>
void printField(mlir::AsmPrinter &printer, const T &value) {
  if constexpr (std::is_enum_v<T>) {
    printer << nameOf(value);
  } else if constexpr (std::same_as<T, Window>) {
    printer << value.first << ':' << value.end;
  } else if constexpr (std::same_as<T, Real>) {
    printer.printFloat(llvm::APFloat(value.value));
  } else if constexpr (std::same_as<T, Placement>) {
    printField(printer, value.bits);
  } else if constexpr (Optional<T>) {
    printField(printer, *value);
  } else if constexpr (List<T>) {
    printer << '[';
    llvm::interleaveComma(value, printer, [&](const auto &each) { printField(printer, each); });
    printer << ']';
  } else {
    printer.printStrippedAttrOrType(value);
  }
}

template <typename T>
mlir::ParseResult parseInto(mlir::AsmParser &parser, T &value) {
  if constexpr (std::is_enum_v<T>) {
    const auto names = namesOf(value);
    llvm::StringRef name;
    if (parser.parseKeyword(&name))
      return mlir::failure();
    value = static_cast<T>(llvm::find(names, name) - names.begin());
    if (!llvm::is_contained(names, name))
      return parser.emitError(parser.getCurrentLocation(), "unknown keyword ") << name;
    return mlir::success();
  } else if constexpr (std::same_as<T, Window>) {
    return mlir::failure(parser.parseInteger(value.first) || parser.parseColon() ||
                         parser.parseInteger(value.end));
  } else if constexpr (std::same_as<T, Real>) {
    return parser.parseFloat(value.value);
  } else if constexpr (std::same_as<T, Placement>) {
    return parseInto(parser, value.bits);
  } else if constexpr (Optional<T>) {
    return parseInto(parser, value.emplace());
  } else if constexpr (std::is_integral_v<T>) {
    return parser.parseInteger(value);
  } else if constexpr (std::same_as<T, mlir::StringAttr>) {
    return parser.parseAttribute(value);
  } else if constexpr (List<T>) {
    return parser.parseCommaSeparatedList(mlir::AsmParser::Delimiter::Square,
                                          [&] { return parseInto(parser, value.emplace_back()); });
  } else {
    return parser.parseCustomAttributeWithFallback(value);
  }
}

template <typename T>
mlir::FailureOr<T> parseField(mlir::AsmParser &parser) {
  T value{};
  if (parseInto(parser, value))
    return mlir::failure();
  return value;
}

} // namespace rs
} // namespace ringsmith
