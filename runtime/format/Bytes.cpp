#include "runtime/format/Bytes.h"

#include "runtime/math/Error.h"
#include "runtime/math/Interrupt.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <random>

namespace ringsmith {
namespace {

/// Nothing interrupts a wait for the disk, so a large file is stored in portions as it is written.
/// A spinning disk takes about half a second for one.
constexpr size_t portionBytes = 1 << 26;

[[noreturn]] void fail(const char *verb, const std::string &name) {
  const std::string cause = std::generic_category().message(errno);
  throw Error(Error::Kind::Resource, std::string("cannot ") + verb + " " + name + ": " + cause);
}

/// Only a pipe or a device makes anyone wait, and only once it does not block can they poll.
void stopBlocking(int descriptor) {
  fcntl(descriptor, F_SETFL, fcntl(descriptor, F_GETFL) | O_NONBLOCK);
}

/// After a failed read or write: whether to try again. If so, it first waits a while for `event`.
bool waitToRetry(int descriptor, short event) {
  if (errno != EAGAIN && errno != EINTR)
    return false;
  pollfd request{descriptor, event, 0};
  poll(&request, 1, interruptPeriod.count());
  return true;
}

} // namespace

ByteSource::ByteSource(const std::filesystem::path &path)
    : label(path), descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor < 0)
    fail("read", label);
  struct stat status{};
  if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode))
    total = status.st_size;
  else
    stopBlocking(descriptor);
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
    pollInterrupt();
    count = std::min(target.size(), data.size() - done);
    std::ranges::copy(data.subspan(done, count), target.begin());
  }
  while (descriptor >= 0 && count < target.size()) {
    pollInterrupt();
    const ssize_t got = ::read(descriptor, &target[count], target.size() - count);
    if (got == 0)
      break;
    if (got < 0 && !waitToRetry(descriptor, POLLIN))
      fail("read", label);
    count += std::max<ssize_t>(got, 0);
  }
  done += count;
  return count;
}

void ByteSource::skip(uint64_t count) {
  if (descriptor >= 0 && lseek(descriptor, static_cast<off_t>(count), SEEK_CUR) < 0)
    fail("seek in", label);
  done += count;
}

AtomicFile::AtomicFile(const std::filesystem::path &path, bool secret, bool executable)
    : label(path) {
  struct stat older{};
  const bool replaces = stat(path.c_str(), &older) == 0;
  if (replaces && !S_ISREG(older.st_mode)) {
    descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
    check(descriptor >= 0);
    stopBlocking(descriptor);
    return;
  }

  // A link is followed, not replaced.
  std::error_code error;
  destination = std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  errno = error ? error.value() : ENOENT;
  check(destination.has_filename());
  mode_t mode = replaces ? older.st_mode & 0777 : 0666;
  if (executable)
    mode |= (mode & 0444) >> 2;
  openDraft(secret ? 0600 : mode);
}

void AtomicFile::openDraft(mode_t mode) {
  constexpr int flags = O_WRONLY | O_CLOEXEC;
  const std::filesystem::path folder = destination.parent_path();
  temporary = folder / (".ringsmith-" + std::to_string(std::random_device()()));
  if (access("/proc/self/fd", X_OK) == 0)
    descriptor = open(folder.c_str(), flags | O_TMPFILE, mode);
  unnamed = descriptor >= 0;
  if (unnamed)
    return;
  descriptor = open(temporary.c_str(), flags | O_CREAT | O_EXCL, mode);
  check(descriptor >= 0);
  // The umask has had its say in this mode. On a file system with no modes, `fchmod` may fail.
  struct stat draft{};
  finalMode = fstat(descriptor, &draft) == 0 ? draft.st_mode & 0777 : 0600;
  fchmod(descriptor, S_IWUSR);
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
    pollInterrupt();
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    check(count >= 0 || waitToRetry(descriptor, POLLOUT));
    const size_t written = std::max<ssize_t>(count, 0);
    bytes = bytes.subspan(written);
    unstored += written;
    if (unstored >= portionBytes && !temporary.empty()) {
      check(fdatasync(descriptor) == 0);
      unstored = 0;
    }
  }
}

bool AtomicFile::giveName(const std::filesystem::path &name) const {
  const std::string self = "/proc/self/fd/" + std::to_string(descriptor);
  return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

void AtomicFile::commit() {
  if (temporary.empty())
    return;
  check(fsync(descriptor) == 0);
  // Only a rename replaces a file, so then the draft needs a name of its own for an instant.
  if (!unnamed || !giveName(destination)) {
    if (unnamed)
      check(giveName(temporary));
    else
      fchmod(descriptor, finalMode);
    unnamed = false;
    check(rename(temporary.c_str(), destination.c_str()) == 0);
  }
  temporary.clear();
}

} // namespace ringsmith
