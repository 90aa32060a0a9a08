#pragma once

#include "dialects/rs/Tables.h"

namespace ringsmith::emit {

/// Rows and columns of a matrix, and the weights where they cross, in row-major order.
struct DenseBlock {
  std::vector<int32_t> rows, columns;
  std::vector<long double> weights;
};

/// Takes out of `matrix` its connected parts that are large and mostly nonzero. As a dense product
/// they read each operand once, where sums would read it once a term.
std::vector<DenseBlock> extractDenseBlocks(rs::SparseMatrix &matrix, int64_t rows, int64_t columns);

} // namespace ringsmith::emit
