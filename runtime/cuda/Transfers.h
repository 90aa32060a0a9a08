// Copies between ordinary memory and the card. Each returns when the memory may be used again.
//
// All go through pinned buffers of our own. Given ordinary memory, the driver would stage it in
// buffers that nobody wipes, and a secret key would stay there.

#pragma once

#include "runtime/cuda/Device.h"

namespace ringsmith::cuda {

/// Words on the card: runs of `run` that start `stride` apart, or by default adjacent ones.
struct Region {
  uint32_t *words;
  size_t run = SIZE_MAX, stride = 0;
  /// Whether `wipeTransfers` may leave them.
  bool isPublic = false;
};

/// Work on other streams must wait for `stream` to see the words.
void startUpload(const Region &to, std::span<const uint32_t> from, cudaStream_t stream);
/// These two return when they are complete.
void upload(const Region &to, std::span<const uint32_t> from, cudaStream_t stream);
void download(std::span<uint32_t> to, const Region &from, cudaStream_t stream);

/// Zeroes what the pinned buffers still hold.
void wipeTransfers();

} // namespace ringsmith::cuda
