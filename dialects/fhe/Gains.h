// How an op on arrays tells the error analysis what it does to errors.

#pragma once

#include "dialects/fhe/Range.h"
#include "dialects/rs/Errors.h"

namespace ringsmith::fhe {

/// The range of each element of each value, on tables that are compact where nothing varies.
using Ranges = llvm::DenseMap<mlir::Value, Table<Range>>;

/// Collects the error terms of one value. A value's cells are the entries of its table of ranges.
class Gains {
public:
  using Index = llvm::ArrayRef<int64_t>;

  Gains(mlir::Value result, const Ranges &ranges, const rs::Errors &errors)
      : ranges(ranges), errors(errors), cells(ranges.at(result)) {}

  bool errs(mlir::Value operand) const { return errors.contains(operand); }
  long double errorAt(mlir::Value operand, Index index) const;
  /// Where the elements of an operand may lie, with their errors.
  Table<Range> widened(mlir::Value operand) const;

  /// Comes before the others, with the axes along which errors vary. Ranges may vary along fewer.
  void start(llvm::ArrayRef<int64_t> shape);
  /// Element `to` errs by `factor` times the error of element `from` of `operand`.
  void carry(Index to, mlir::Value operand, Index from, long double factor);
  /// All of an elementwise op. Each slope stands as the `error` of a range.
  void carryBySlopes(mlir::Value operand, const Table<Range> &slopes);

  const Ranges &ranges;
  rs::ErrorTerms terms;

private:
  const rs::Errors &errors;
  const Table<Range> &cells;
  /// Holds no data, and only numbers the rows.
  Table<char> rows;
};

/// `inputs` with an error of 1, so that the error of their image is a slope.
Table<Range> withUnitError(const Table<Range> &inputs);

} // namespace ringsmith::fhe
