// The CUDA back end, for cards from sm_80 up.

#pragma once

#include "runtime/kernels/Backend.h"

namespace ringsmith::cuda {

inline constexpr uint32_t minimumLength = 1024;

/// Hopper adds clusters of blocks, and kernels that start while the one before them ends.
enum class Features : uint8_t { Ampere, Hopper };

/// Uses what the card has, but no more than `limit`.
std::unique_ptr<Backend> makeBackend(const Ring &ring, Row rows, Features limit = Features::Hopper);

bool available();

} // namespace ringsmith::cuda
