// Where the bytes of a document come from and go to. Nothing is buffered, so that no copy of a
// secret key stays behind. A failure is an `Error` of kind `Resource` that names the file.
// Reading and writing call `pollInterrupt`, also while they wait for a pipe.

#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

namespace ringsmith {

/// A file or a pipe, or bytes in memory.
class ByteSource {
public:
  explicit ByteSource(const std::filesystem::path &path);
  explicit ByteSource(std::span<const std::byte> data);
  ByteSource(const ByteSource &) = delete;
  ByteSource &operator=(const ByteSource &) = delete;
  ~ByteSource();

  /// Returns how many bytes it read: fewer than asked only at the end.
  size_t read(std::span<std::byte> target);
  /// Passes over bytes that are there. A pipe cannot.
  void skip(uint64_t count);

  const std::string &name() const { return label; }
  /// Unknown for a pipe.
  std::optional<uint64_t> size() const { return total; }
  uint64_t position() const { return done; }

private:
  std::string label;
  int descriptor = -1;
  std::span<const std::byte> data;
  std::optional<uint64_t> total;
  uint64_t done = 0;
};

/// A file that takes its name only on `commit`, so that an older one stays whole until then.
/// A device or a pipe is written directly.
class AtomicFile {
public:
  /// Only its owner may read a `secret` file. Another keeps the mode of the file that it replaces,
  /// but whoever may read an `executable` one may run it.
  AtomicFile(const std::filesystem::path &path, bool secret, bool executable = false);
  AtomicFile(const AtomicFile &) = delete;
  AtomicFile &operator=(const AtomicFile &) = delete;
  ~AtomicFile();

  void write(std::span<const std::byte> bytes);
  void commit();

  /// For writing by other means. That of a pipe does not block.
  int fileDescriptor() const { return descriptor; }

private:
  void openDraft(mode_t mode);
  bool giveName(const std::filesystem::path &name) const;
  void check(bool succeeded) const;

  std::string label;
  /// Both are empty if the file is written directly.
  std::filesystem::path destination, temporary;
  /// Where the file system allows it, the file has no name before `commit`, and a killed process
  /// leaves nothing behind. Elsewhere nobody may read it until `commit` gives it this mode.
  bool unnamed = false;
  mode_t finalMode = 0;
  size_t unstored = 0;
  int descriptor = -1;
};

} // namespace ringsmith
