// The objects that Python holds, and the arrays that it passes.

#pragma once

#include "runtime/api/Api.h"
#include "runtime/client/Values.h"
#include "runtime/kernels/Backend.h"

#include <optional>
#include <string>

namespace ringsmith::api {

/// What `ringsmith_free` takes.
struct Object {
  virtual ~Object() = default;
};

template <typename T>
struct Handle final : Object {
  template <typename... Arguments>
  explicit Handle(Arguments &&...arguments) : value(std::forward<Arguments>(arguments)...) {}

  T value;
};

/// The text stays valid until this thread returns another.
const char *returnText(std::string text);

/// 0 is the CPU, 1 the GPU, and 2 leaves the choice open.
std::optional<Target> targetOf(int64_t number);

/// From and to NumPy's layout, in float64, complex128 or int64 as the port's type asks.
Array importArray(const void *data, const Port &port, int64_t rows);
void exportArrays(const std::vector<Array> &arrays, void *const *data);

} // namespace ringsmith::api
