// A chain of launches, recorded once and replayed with one call for every few thousand.

#pragma once

#include "runtime/cuda/Device.h"
#include "runtime/cuda/Kernels.h"

namespace ringsmith::cuda {

/// The kernel, once it may have its shared memory. Its caller holds a `DeviceScope`.
void *kernelOf(const Launch &launch);

/// Starts one kernel, with no graph. Its caller holds a `DeviceScope`.
void start(const Launch &launch, uint32_t jobs, Arguments arguments, cudaStream_t stream);

/// Its caller holds a `DeviceScope`.
class Graph {
public:
  explicit Graph(Features features) : features(features) {}

  void append(const Launch &launch, uint32_t jobs, Arguments arguments);

  /// Ends the recording, or a section of it.
  void seal();

  /// Does the work that a first `start` would do before its kernels.
  void upload(cudaStream_t stream) const;

  void start(cudaStream_t stream) const;

private:
  Features features;
  std::vector<Owner<cudaGraphExec_t, cudaGraphExecDestroy>> sections;
  Owner<cudaGraph_t, cudaGraphDestroy> open;
  cudaGraphNode_t last = nullptr;
  uint32_t openNodes = 0;
};

} // namespace ringsmith::cuda
