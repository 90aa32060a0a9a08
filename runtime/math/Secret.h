// Seeds, and memory that is wiped when it is freed.

#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <vector>

namespace ringsmith {

/// A key of ChaCha20.
using Seed = std::array<uint8_t, 32>;

template <typename T>
struct WipingAllocator {
  using value_type = T;

  WipingAllocator() = default;
  template <typename Other>
  explicit WipingAllocator(const WipingAllocator<Other> & /*other*/) {}

  T *allocate(size_t count) { return std::allocator<T>().allocate(count); }
  void deallocate(T *data, size_t count) {
    explicit_bzero(static_cast<void *>(data), count * sizeof(T));
    std::allocator<T>().deallocate(data, count);
  }

  bool operator==(const WipingAllocator &) const = default;
};

template <typename T>
using SecretVector = std::vector<T, WipingAllocator<T>>;

} // namespace ringsmith
