// Records as bytes: numbers and lists of numbers as they lie in memory, each list after its length.
// A record lists its members once, in a function `fields(record, archive)`.

#pragma once

#include "runtime/format/Manifest.h"
#include "runtime/math/Error.h"

namespace ringsmith::archive {

class Writer {
public:
  void operator()(const auto &...values) { (write(values), ...); }

  std::vector<uint8_t> data;

private:
  void bytes(const void *source, size_t size) {
    const auto *first = static_cast<const uint8_t *>(source);
    data.insert(data.end(), first, first + size);
  }

  void write(const Manifest &manifest) {
    const std::string text = writeManifest(manifest);
    write(std::vector(text.begin(), text.end()));
  }

  template <typename T>
  void write(const std::vector<T> &list) {
    write(uint64_t{list.size()});
    if constexpr (std::is_arithmetic_v<T>)
      bytes(list.data(), list.size() * sizeof(T));
    else
      for (const T &element : list)
        write(element);
  }

  template <typename T>
  void write(const T &value) {
    if constexpr (std::is_arithmetic_v<T>)
      bytes(&value, sizeof(T));
    else
      fields(value, *this);
  }
};

class Reader {
public:
  explicit Reader(std::span<const uint8_t> data) : rest(data) {}

  void operator()(auto &...values) { (read(values), ...); }

  void finish() const {
    if (!rest.empty())
      throw Error(Error::Kind::Format, "the compiled program is too long; compile it again");
  }

private:
  void require(size_t size) const {
    if (size > rest.size())
      throw Error(Error::Kind::Format, "the compiled program is cut short; compile it again");
  }

  void bytes(void *target, size_t size) {
    require(size);
    std::copy_n(rest.data(), size, static_cast<uint8_t *>(target));
    rest = rest.subspan(size);
  }

  void read(Manifest &manifest) {
    std::vector<char> text;
    read(text);
    manifest = readManifest({text.data(), text.size()});
  }

  template <typename T>
  void read(std::vector<T> &list) {
    uint64_t size = 0;
    read(size);
    require(size);
    list.resize(size);
    if constexpr (std::is_arithmetic_v<T>)
      bytes(list.data(), size * sizeof(T));
    else
      for (T &element : list)
        read(element);
  }

  template <typename T>
  void read(T &value) {
    if constexpr (std::is_arithmetic_v<T>)
      bytes(&value, sizeof(T));
    else
      fields(value, *this);
  }

  std::span<const uint8_t> rest;
};

} // namespace ringsmith::archive
