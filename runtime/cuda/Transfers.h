// Copies between ordinary memory and the card. Each returns when it is complete.
//
// All go through pinned buffers of our own. Given ordinary memory, the driver would stage it in
// buffers that nobody wipes, and a secret key would stay there.

#pragma once

#include "runtime/cuda/Device.h"

namespace ringsmith::cuda {

void upload(uint32_t *to, std::span<const uint32_t> from, cudaStream_t stream);
void download(std::span<uint32_t> to, const uint32_t *from, cudaStream_t stream);

/// Zeroes what the pinned buffers still hold.
void wipeTransfers();

} // namespace ringsmith::cuda
