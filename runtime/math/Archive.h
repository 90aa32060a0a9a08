// Records as bytes: numbers and lists of numbers as they lie in memory, each list after its length.
// A record lists its members once, in a function `fields(record, archive)`.

#pragma once

#include "runtime/math/Error.h"

#include <algorithm>
#include <ranges>
#include <span>
#include <vector>

namespace ringsmith::archive {

/// A record, for writing or for reading.
template <typename T, typename Record>
concept Is = std::same_as<std::remove_const_t<T>, Record>;

class Writer {
public:
  void operator()(const auto &...values) { (write(values), ...); }

  std::vector<uint8_t> data;

private:
  void bytes(const void *source, size_t size) {
    const auto *first = static_cast<const uint8_t *>(source);
    data.insert(data.end(), first, first + size);
  }

  template <std::ranges::contiguous_range List>
  void write(const List &list) {
    write(uint64_t{list.size()});
    if constexpr (std::is_scalar_v<typename List::value_type>)
      bytes(list.data(), std::span(list).size_bytes());
    else
      for (const auto &element : list)
        write(element);
  }

  template <typename T>
  void write(const T &value) {
    if constexpr (std::is_scalar_v<T>)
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
    requireFormat(rest.empty(), "the compiled program is too long; compile it again");
  }

private:
  void require(size_t size) const {
    requireFormat(size <= rest.size(), "the compiled program is cut short; compile it again");
  }

  void bytes(void *target, size_t size) {
    require(size);
    std::copy_n(rest.data(), size, static_cast<uint8_t *>(target));
    rest = rest.subspan(size);
  }

  template <std::ranges::contiguous_range List>
  void read(List &list) {
    uint64_t size = 0;
    read(size);
    require(size);
    list.resize(size);
    if constexpr (std::is_scalar_v<typename List::value_type>)
      bytes(list.data(), std::span(list).size_bytes());
    else
      for (auto &element : list)
        read(element);
  }

  template <typename T>
  void read(T &value) {
    if constexpr (std::is_scalar_v<T>)
      bytes(&value, sizeof(T));
    else
      fields(value, *this);
  }

  std::span<const uint8_t> rest;
};

} // namespace ringsmith::archive
