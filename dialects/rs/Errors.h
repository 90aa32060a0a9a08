// How ops tell the error analysis what they do to errors.

#pragma once

#include "mlir/IR/Value.h"
#include "llvm/ADT/MapVector.h"

#include <map>
#include <vector>

namespace ringsmith::rs {

/// A value has a bound on its error for each of its *cells*: the ciphertexts of a batch, or the
/// entries of an array's table of ranges. Exact noise needs the exponents of a long double.
using Amounts = std::vector<long double>;
using Errors = llvm::DenseMap<mlir::Value, Amounts>;

/// Names errors that one choice scales together: those of a fit, or the noise of a level.
using Account = uint32_t;
/// The errors that no choice can lessen.
inline constexpr Account fixedAccount = 0;

/// Bounds the errors of one value:
///
///   row r  = the sum of its gains times the errors of their operands' cells, plus its sources
///   cell c = the largest of the rows that belong to it
struct ErrorTerms {
  struct Gain {
    uint32_t row, operand, cell;
    long double factor;
  };

  /// Gives the value `count` cells, each with one row.
  explicit ErrorTerms(size_t count = 0) : rows(count), cells(count) {}

  /// The number by which gains name `value`.
  uint32_t operand(mlir::Value value) {
    return operands.insert({value, operands.size()}).first->second;
  }
  void carry(size_t row, uint32_t operand, size_t cell, long double factor) {
    if (factor != 0)
      gains.push_back({static_cast<uint32_t>(row), operand, static_cast<uint32_t>(cell), factor});
  }
  void add(size_t row, Account account, long double amount) {
    if (amount != 0)
      sources.try_emplace(account, rows).first->second[row] += amount;
  }

  size_t rows, cells;
  /// The cell of each row, or empty if rows and cells are the same.
  std::vector<uint32_t> cellOf;
  llvm::SmallMapVector<mlir::Value, uint32_t, 2> operands;
  std::vector<Gain> gains;
  std::map<Account, Amounts> sources;
};

} // namespace ringsmith::rs
