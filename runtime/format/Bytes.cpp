#include "runtime/format/Bytes.h"

#include "runtime/math/Error.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <random>

namespace ringsmith {
namespace {

[[noreturn]] void fail(const char *verb, const std::string &name) {
  const std::string cause = std::generic_category().message(errno);
  throw Error(Error::Kind::Resource, std::string("cannot ") + verb + " " + name + ": " + cause);
}

} // namespace

ByteSource::ByteSource(const std::filesystem::path &path)
    : label(path), descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor < 0)
    fail("read", label);
  struct stat status{};
  if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode))
    total = status.st_size;
}

ByteSource::ByteSource(std::span<const std::byte> data)
    : label("the data"), data(data), total(data.size()) {}

ByteSource::~ByteSource() {
  if (descriptor >= 0)
    close(descriptor);
}

size_t ByteSource::read(std::span<std::byte> target) {
  size_t count = 0;
  if (descriptor < 0) {
    count = std::min(target.size(), data.size() - done);
    std::ranges::copy(data.subspan(done, count), target.begin());
  }
  while (descriptor >= 0 && count < target.size()) {
    const ssize_t got = ::read(descriptor, &target[count], target.size() - count);
    if (got == 0)
      break;
    if (got < 0 && errno != EINTR)
      fail("read", label);
    count += std::max<ssize_t>(got, 0);
  }
  done += count;
  return count;
}

AtomicFile::AtomicFile(const std::filesystem::path &path, bool secret) : label(path) {
  constexpr int flags = O_WRONLY | O_CLOEXEC;
  struct stat older{};
  const bool replaces = stat(path.c_str(), &older) == 0;
  if (replaces && !S_ISREG(older.st_mode)) {
    descriptor = open(path.c_str(), flags);
    check(descriptor >= 0);
    return;
  }

  // A link is followed, not replaced.
  std::error_code error;
  destination = std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  errno = error ? error.value() : ENOENT;
  check(destination.has_filename());
  const std::filesystem::path folder = destination.parent_path();
  temporary = folder / (".ringsmith-" + std::to_string(std::random_device()()));
  const mode_t shared = replaces ? older.st_mode & 0777 : 0666;
  const mode_t mode = secret ? 0600 : shared;
  if (access("/proc/self/fd", X_OK) == 0)
    descriptor = open(folder.c_str(), flags | O_TMPFILE, mode);
  unnamed = descriptor >= 0;
  if (!unnamed)
    descriptor = open(temporary.c_str(), flags | O_CREAT | O_EXCL, mode);
  check(descriptor >= 0);
}

AtomicFile::~AtomicFile() {
  close(descriptor);
  if (!temporary.empty() && !unnamed)
    unlink(temporary.c_str());
}

void AtomicFile::check(bool succeeded) const {
  if (!succeeded)
    fail("write", label);
}

void AtomicFile::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    check(count >= 0 || errno == EINTR);
    bytes = bytes.subspan(std::max<ssize_t>(count, 0));
  }
}

void AtomicFile::commit() {
  if (temporary.empty())
    return;
  check(fsync(descriptor) == 0);
  if (unnamed) {
    const std::string self = "/proc/self/fd/" + std::to_string(descriptor);
    check(linkat(AT_FDCWD, self.c_str(), AT_FDCWD, temporary.c_str(), AT_SYMLINK_FOLLOW) == 0);
    unnamed = false;
  }
  check(rename(temporary.c_str(), destination.c_str()) == 0);
  temporary.clear();
}

} // namespace ringsmith
