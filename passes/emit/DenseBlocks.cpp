#include "passes/emit/DenseBlocks.h"

#include "llvm/ADT/IntEqClasses.h"

namespace ringsmith::emit {

std::vector<DenseBlock> extractDenseBlocks(rs::SparseMatrix &matrix, int64_t rows,
                                           int64_t columns) {
  // The tensor cores take a dense product about so many times as fast as sums take its terms.
  constexpr size_t sparsest = 8;
  llvm::IntEqClasses parts(rows + columns);
  for (auto [row, column] : llvm::zip(matrix.rows, matrix.columns))
    parts.join(row, rows + column);
  parts.compress();

  struct Size {
    size_t rows = 0, columns = 0, terms = 0;
    std::optional<size_t> block;
  };
  std::vector<Size> sizes(parts.getNumClasses());
  std::vector<size_t> positions(rows + columns);
  for (int64_t line = 0; line < rows + columns; ++line)
    positions[line] = (line < rows ? sizes[parts[line]].rows : sizes[parts[line]].columns)++;
  for (const int32_t row : matrix.rows)
    ++sizes[parts[row]].terms;

  std::vector<DenseBlock> blocks;
  for (Size &size : sizes)
    if (size.terms * sparsest >= size.rows * size.columns &&
        size.terms >= 2 * (size.rows + size.columns)) {
      size.block = blocks.size();
      blocks.push_back({{}, {}, std::vector<long double>(size.rows * size.columns)});
    }
  for (int32_t line = 0; line < rows + columns; ++line)
    if (const std::optional<size_t> block = sizes[parts[line]].block)
      (line < rows ? blocks[*block].rows : blocks[*block].columns)
          .push_back(static_cast<int32_t>(line < rows ? line : line - rows));

  rs::SparseMatrix rest;
  for (auto [row, column, weight] : llvm::zip(matrix.rows, matrix.columns, matrix.weights))
    if (const Size &size = sizes[parts[row]]; size.block)
      blocks[*size.block].weights[positions[row] * size.columns + positions[rows + column]] +=
          weight;
    else
      rest.add(row, column, weight);
  matrix = std::move(rest);
  return blocks;
}

} // namespace ringsmith::emit
