// Checks the ciphertexts of one evaluation against the program, and sorts them by their roles.

#pragma once

#include "runtime/format/Document.h"

namespace ringsmith {

/// It points into the sources that it is given, and reads only their headers.
struct Request {
  /// `fingerprint` is that of the program, if any of its results may come back to it.
  Request(const Manifest &manifest, const std::string &fingerprint, const Header &key,
          std::span<const Source> ciphertexts);

  /// The ciphertexts of inputs.
  std::vector<const Source *> inputs;
  /// Those of them that have rows. The sources of one table hold all its columns, and go side by
  /// side. The tables go one after another.
  std::vector<std::vector<const Source *>> tables;
  /// Totals of rows that have been evaluated elsewhere.
  std::vector<const Source *> subtotals;
  /// The results of the round before, or null in the first.
  const Source *state = nullptr;
  /// The number of this round, from 1.
  int64_t round = 1;
};

/// Whether the program reads the secret input at that position, which may be past the last.
inline bool readsSecret(const Manifest &manifest, size_t index) {
  return index < manifest.inputs.size() && !manifest.inputs[index].isPublic &&
         !manifest.inputs[index].unused;
}

} // namespace ringsmith
