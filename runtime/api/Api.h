// The conventions of the C functions that Python calls. Each returns 0 or an `Error::Kind`, takes
// every integer as int64_t, and gives results through its last parameters.

#pragma once

#include <functional>

#define RINGSMITH_API extern "C" __attribute__((visibility("default")))

namespace ringsmith::api {

/// Runs `body`, and turns an exception into a status and the text of `ringsmith_error`.
int guard(const std::function<void()> &body) noexcept;

} // namespace ringsmith::api
