// The CUDA back end, for cards from sm_80 up.

#pragma once

#include "runtime/kernels/Backend.h"

namespace ringsmith::cuda {

inline constexpr uint32_t minimumLength = 1024;

/// Hopper adds clusters of blocks, and kernels that start while the one before them ends.
enum class Features : uint8_t { Ampere, Hopper };

/// A back end uses what the card has, but no more than this.
struct Limits {
  Features features = Features::Hopper;
  /// The most blocks in a cluster. With 1 there are no clusters.
  uint64_t clusterBlocks = UINT64_MAX;
};

std::unique_ptr<Backend> makeBackend(const Ring &ring, Row rows, Limits limits);

bool available();
std::string deviceName();

} // namespace ringsmith::cuda
