#include "runtime/api/Objects.h"
#include "runtime/math/Error.h"

#include <algorithm>

namespace ringsmith::api {
namespace {

std::string &lastText() {
  thread_local std::string text;
  return text;
}

int fail(Error::Kind kind, const char *message) {
  lastText() = message;
  return static_cast<int>(kind);
}

} // namespace

int guard(const std::function<void()> &body) noexcept {
  try {
    body();
    return 0;
  } catch (const Error &error) {
    return fail(error.kind, error.what());
  } catch (const std::bad_alloc &) {
    return fail(Error::Kind::Resource, "out of memory");
  } catch (const std::exception &error) {
    return fail(Error::Kind::Resource, error.what());
  }
}

const char *returnText(std::string text) { return (lastText() = std::move(text)).c_str(); }

std::optional<Target> targetOf(int64_t number) {
  return number < 2 ? std::optional(static_cast<Target>(number)) : std::nullopt;
}

Array importArray(const void *data, const Port &port, int64_t rows) {
  Array array{shapeWithRows(port, rows), {}, {}, {}};
  const size_t count = elementCount(array.shape) * widthOf(port.type);
  const auto *integers = static_cast<const int64_t *>(data);
  const auto *reals = static_cast<const double *>(data);
  if (isWhole(port.type))
    array.integers.assign(integers, integers + count);
  else if (port.type.kind == ValueType::Kind::Real)
    array.real.assign(reals, reals + count);
  else
    for (size_t i = 0; i < count; ++i) {
      array.real.push_back(reals[2 * i]);
      array.imaginary.push_back(reals[2 * i + 1]);
    }
  return array;
}

void exportArrays(const std::vector<Array> &arrays, void *const *data) {
  for (const Array &array : arrays) {
    void *target = *data++;
    std::ranges::copy(array.integers, static_cast<int64_t *>(target));
    auto *reals = static_cast<double *>(target);
    for (size_t i = 0; i < array.real.size(); ++i) {
      *reals++ = array.real[i];
      if (!array.imaginary.empty())
        *reals++ = array.imaginary[i];
    }
  }
}

/// The message of this thread's last failure.
RINGSMITH_API const char *ringsmith_error() { return lastText().c_str(); }

RINGSMITH_API void ringsmith_free(Object *object) { delete object; }

} // namespace ringsmith::api
