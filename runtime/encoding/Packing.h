// Which element of an array each slot of a ciphertext holds.

#pragma once

#include "runtime/encoding/Layout.h"

namespace ringsmith {

/// Packs an array of shape `extents` into ciphertexts that hold `shape`, starting at its row
/// `firstRow`. An index past the end of the array stands for the last, which both broadcasts an
/// axis of one element and fills a chunk with its last row.
struct Packing {
  Shape shape;
  Layout layout;
  Shape extents;
  int64_t firstRow = 0;

  static constexpr int64_t padding = -1;

  /// For each slot up to where they all repeat, the position of its element in the array.
  std::vector<int64_t> positions(int64_t ciphertext) const;
};

} // namespace ringsmith
