// Preloaded into a process, it brings about the faults that the environment names.
//
//   FAULT_STEP=N     at the Nth call that changes a folder or stores a file, FAULT_SIGNAL is
//                    raised, or without that the call finds the disk full
//   FAULT_LACKS=...  the file system lacks what is listed: tmpfile, hardlinks, symlinks

#include <dlfcn.h>
#include <fcntl.h>

#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdlib>
#include <cstring>

namespace {

bool lacks(const char *feature) {
  const char *list = std::getenv("FAULT_LACKS");
  return list != nullptr && std::strstr(list, feature) != nullptr;
}

int fail(int number) {
  errno = number;
  return -1;
}

template <typename... Arguments>
int forward(const char *name, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

template <typename... Arguments>
int step(const char *name, Arguments... arguments) {
  static long steps = 0;
  const char *chosen = std::getenv("FAULT_STEP");
  if (chosen != nullptr && ++steps == std::strtol(chosen, nullptr, 10)) {
    // By this the test knows that the process got so far.
    unsetenv("FAULT_STEP");
    const char *signal = std::getenv("FAULT_SIGNAL");
    if (signal == nullptr)
      return fail(ENOSPC);
    std::raise(static_cast<int>(std::strtol(signal, nullptr, 10)));
  }
  return forward(name, arguments...);
}

} // namespace

extern "C" {

int open(const char *path, int flags, ...) {
  std::va_list rest;
  va_start(rest, flags);
  const int mode = va_arg(rest, int);
  va_end(rest);
  if ((flags & O_TMPFILE) == O_TMPFILE && lacks("tmpfile"))
    return fail(EOPNOTSUPP);
  return forward("open", path, flags, mode);
}

int fsync(int file) { return step("fsync", file); }
int mkdir(const char *path, mode_t mode) noexcept { return step("mkdir", path, mode); }
int rename(const char *from, const char *to) noexcept { return step("rename", from, to); }
int unlink(const char *path) noexcept { return step("unlink", path); }

int symlink(const char *from, const char *to) noexcept {
  return lacks("symlinks") ? fail(EPERM) : step("symlink", from, to);
}

int link(const char *from, const char *to) noexcept {
  return lacks("hardlinks") ? fail(EPERM) : step("link", from, to);
}

int linkat(int fromFolder, const char *from, int toFolder, const char *to, int flags) noexcept {
  return lacks("hardlinks") ? fail(EPERM) : step("linkat", fromFolder, from, toFolder, to, flags);
}
}
