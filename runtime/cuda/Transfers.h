// Copies between ordinary memory and the card. Large ones go through two pinned buffers, which the
// host's threads fill or drain while the other is on the bus. Each returns when it is complete.

#pragma once

#include "runtime/cuda/Device.h"

namespace ringsmith::cuda {

void upload(uint32_t *to, std::span<const uint32_t> from, cudaStream_t stream);
void download(std::span<uint32_t> to, const uint32_t *from, cudaStream_t stream);

/// Zeroes what the pinned buffers still hold.
void wipeTransfers();

} // namespace ringsmith::cuda
