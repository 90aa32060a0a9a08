// Runs Python's signal handlers during long calls, as Python's own long functions do.
//
// The runtime installs no handler of its own. When one of Python's raises, as that of Ctrl-C does,
// the call stops, and `ringsmith_reraise` then hands its exception on. When it returns, the call
// goes on.

#include "runtime/api/Api.h"
#include "runtime/math/Interrupt.h"

#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <utility>

// From Python's stable ABI. The process that loads this library supplies them, so that one build
// serves every version of Python and needs none of its headers.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
[[gnu::weak]] int PyGILState_Ensure();
[[gnu::weak]] void PyGILState_Release(int state);
[[gnu::weak]] int PyErr_CheckSignals();
[[gnu::weak]] void PyErr_Fetch(void **type, void **value, void **traceback);
[[gnu::weak]] void PyErr_Restore(void *type, void *value, void *traceback);
}
// NOLINTEND(readability-identifier-naming)

namespace ringsmith::api {
namespace {

struct PythonException {
  void *type = nullptr, *value = nullptr, *traceback = nullptr;
};

thread_local PythonException raised;
thread_local int64_t *stopFlag = nullptr;

bool shouldStop() {
  if (stopFlag != nullptr)
    return std::atomic_ref(*stopFlag) != 0;
  // Python runs handlers on its main thread alone.
  if (gettid() != getpid())
    return false;
  const int state = PyGILState_Ensure();
  const bool stops = PyErr_CheckSignals() != 0;
  if (stops)
    PyErr_Fetch(&raised.type, &raised.value, &raised.traceback);
  PyGILState_Release(state);
  return stops;
}

[[gnu::constructor]] void watchSignals() {
  if (PyErr_CheckSignals != nullptr)
    setInterruptCheck(shouldStop);
}

} // namespace

/// Raises the exception that stopped this thread's last call, if one did. It needs the GIL.
RINGSMITH_API void ringsmith_reraise() {
  if (const auto [type, value, traceback] = std::exchange(raised, {}); type != nullptr)
    PyErr_Restore(type, value, traceback);
}

/// Signals do not reach other threads. This one's calls stop once `flag` is set, which outlives it.
RINGSMITH_API int ringsmith_stop_when(int64_t *flag) {
  return guard([&] { stopFlag = flag; });
}

} // namespace ringsmith::api
