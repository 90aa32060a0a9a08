// Where the active elements of a linear op's operand, or of its result, lie.

#pragma once

#include "dialects/fhe/Views.h"
#include "dialects/rs/Tables.h"

namespace ringsmith::layout {

struct Place {
  int32_t ciphertext;
  uint32_t slot;
};

class Side {
public:
  /// It is asked about `questions` times, and makes a table if that saves time.
  Side(mlir::Value value, const fhe::LinearView::Side &axes, int64_t questions);

  /// Of an active element, with all carried indices 0.
  Place locate(int64_t element) const { return table.empty() ? compute(element) : table[element]; }
  bool isPadding(Place place) const;
  /// The ciphertexts at which the map starts again, one for each index of the carried axes. They
  /// are in the same order on every side.
  std::vector<int64_t> copies() const;

  rs::Packing packing;
  /// The slot bits of the active axes.
  uint32_t mask = 0;

private:
  Place compute(int64_t element) const;

  Shape grid, strides;
  llvm::SmallVector<int64_t, 4> active, carried;
  std::vector<Place> table;
};

} // namespace ringsmith::layout
