// Whether a cluster fits depends on more than the architecture: it must lie within one group of
// multiprocessors, and those are smaller on the H20 and in MIG slices than on a whole H100.

#include "runtime/cuda/Graph.h"

#include <map>
#include <mutex>

namespace ringsmith::cuda {
namespace {

bool askDriver(const Launch &launch) {
  const DeviceScope scope;
  const void *kernel = kernelOf(launch);
  cudaLaunchAttribute cluster{};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim = {launch.blocks, 1, 1};
  const cudaLaunchConfig_t shape{
      dim3(launch.blocks), dim3(launch.threads), launch.sharedBytes, nullptr, &cluster, 1};

  // Without this attribute, no card gives a kernel more than the portable eight blocks.
  cudaError_t status =
      cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
  int clusters = 0;
  if (status == cudaSuccess)
    status = cudaOccupancyMaxActiveClusters(&clusters, kernel, &shape);
  // The driver refuses with an error or with room for none. A later call must not find that error.
  cudaGetLastError();
  return status == cudaSuccess && clusters > 0;
}

} // namespace

bool requestCluster(const Launch &launch) {
  // A kernel has one shape, and a schedule may launch it thousands of times.
  static std::mutex mutex;
  static std::map<decltype(launch.kernel), bool> answers;
  const std::scoped_lock lock(mutex);
  if (!answers.contains(launch.kernel))
    answers.emplace(launch.kernel, askDriver(launch));
  return answers.at(launch.kernel);
}

} // namespace ringsmith::cuda
