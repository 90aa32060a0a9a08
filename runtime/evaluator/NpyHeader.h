// The header of a .npy file: a Python literal such as
// {'descr': '<f8', 'fortran_order': False, 'shape': (3, 2), }

#pragma once

#include "runtime/encoding/Layout.h"

#include <optional>
#include <string>
#include <string_view>

namespace ringsmith {

struct NpyHeader {
  /// NumPy's code for the elements, such as "<f8". It is empty if they are records.
  std::string type;
  bool columnMajor;
  Shape shape;
};

/// Takes any order of keys, spacing and quotes. Gives nothing for a header that is damaged.
std::optional<NpyHeader> parseNpyHeader(std::string_view literal);

} // namespace ringsmith
