// Nodes are added one by one. Capturing a stream would break when another thread of the process
// synchronized the device.

#include "runtime/cuda/Graph.h"

namespace ringsmith::cuda {
namespace {

/// The card starts on one section while the host submits the next.
constexpr uint32_t sectionNodes = 2048;
/// A kernel must ask for more shared memory than this.
constexpr uint32_t defaultSharedBytes = 48 << 10;

// CUDA 13 gave the plain name to the call that takes the data of an edge.
#if CUDART_VERSION >= 13000
constexpr auto addEdges = cudaGraphAddDependencies;
#else
constexpr auto addEdges = cudaGraphAddDependencies_v2;
#endif

} // namespace

void *kernelOf(const Launch &launch) {
  void *kernel = reinterpret_cast<void *>(launch.kernel);
  if (launch.sharedBytes > defaultSharedBytes)
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               device().sharedBytes));
  return kernel;
}

void start(const Launch &launch, uint32_t jobs, Arguments arguments, cudaStream_t stream) {
  cudaLaunchAttribute cluster{};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim = {launch.blocks, 1, 1};
  const cudaLaunchConfig_t shape{
      dim3(jobs * launch.blocks), dim3(launch.threads), launch.sharedBytes, stream, &cluster,
      launch.isCluster ? 1U : 0U};
  void *parameter = &arguments;
  check(cudaLaunchKernelExC(&shape, kernelOf(launch), &parameter));
}

void Graph::append(const Launch &launch, uint32_t jobs, Arguments arguments) {
  if (!open) {
    cudaGraph_t graph = nullptr;
    check(cudaGraphCreate(&graph, 0));
    open.reset(graph);
  }

  void *kernel = kernelOf(launch);
  void *parameter = &arguments;
  const cudaKernelNodeParams shape{
      kernel, dim3(jobs * launch.blocks), dim3(launch.threads), launch.sharedBytes, &parameter,
      nullptr};
  cudaGraphNode_t node = nullptr;
  check(cudaGraphAddKernelNode(&node, open.get(), nullptr, 0, &shape));
  if (launch.isCluster) {
    cudaLaunchAttributeValue cluster{};
    cluster.clusterDim = {launch.blocks, 1, 1};
    check(cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributeClusterDimension, &cluster));
  }

  if (last != nullptr) {
    cudaGraphEdgeData edge{};
    if (features == Features::Hopper) {
      edge.from_port = cudaGraphKernelNodePortProgrammatic;
      edge.type = cudaGraphDependencyTypeProgrammatic;
    }
    check(addEdges(open.get(), &last, &node, &edge, 1));
  }
  last = node;
  if (++openNodes == sectionNodes)
    seal();
}

void Graph::seal() {
  if (!open)
    return;
  cudaGraphExec_t section = nullptr;
  check(cudaGraphInstantiate(&section, open.get(), 0));
  sections.emplace_back(section);
  open.reset();
  last = nullptr;
  openNodes = 0;
}

void Graph::upload(cudaStream_t stream) const {
  for (const auto &section : sections)
    check(cudaGraphUpload(section.get(), stream));
}

void Graph::start(cudaStream_t stream) const {
  for (const auto &section : sections)
    check(cudaGraphLaunch(section.get(), stream));
}

} // namespace ringsmith::cuda
