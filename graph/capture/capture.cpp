#include "graph/capture/capture.hpp"

// CUDA 13 gave three calls an argument for the data of edges.

namespace halograph::detail::cuda {

Capture::Capture(cudaGraph_t graph) : graph_(graph), stream_(make_stream()) {
  check(cudaStreamBeginCaptureToGraph(stream(), graph, nullptr, nullptr, 0,
                                      cudaStreamCaptureModeRelaxed),
        "starting a capture");
}

Capture::~Capture() {
  if (stream_) {
    cudaStreamEndCapture(stream(), &graph_);
    cudaGetLastError();
  }
}

void Capture::end() {
  const Stream ended = std::move(stream_);
  check(cudaStreamEndCapture(ended.get(), &graph_), "capturing a graph");
}

GraphNodes Capture::frontier() const {
  cudaStreamCaptureStatus status{};
  const cudaGraphNode_t* nodes = nullptr;
  std::size_t count = 0;
#if CUDART_VERSION >= 13000
  const cudaError_t result =
      cudaStreamGetCaptureInfo(stream(), &status, nullptr, nullptr, &nodes, nullptr, &count);
#else
  const cudaError_t result =
      cudaStreamGetCaptureInfo(stream(), &status, nullptr, nullptr, &nodes, &count);
#endif
  check(result, "reading a capture");
  return {nodes, nodes + count};
}

void Capture::set_frontier(GraphNodes nodes) const {
#if CUDART_VERSION >= 13000
  const cudaError_t result = cudaStreamUpdateCaptureDependencies(
      stream(), nodes.data(), nullptr, nodes.size(), cudaStreamSetCaptureDependencies);
#else
  const cudaError_t result = cudaStreamUpdateCaptureDependencies(
      stream(), nodes.data(), nodes.size(), cudaStreamSetCaptureDependencies);
#endif
  check(result, "setting a node's edges");
}

cudaGraphConditionalHandle Capture::make_condition() const {
  cudaGraphConditionalHandle handle{};
  check(cudaGraphConditionalHandleCreate(&handle, graph_), "making a loop's condition");
  return handle;
}

cudaGraph_t Capture::add_while(cudaGraphConditionalHandle condition) const {
  cudaGraphNodeParams parameters{};
  parameters.type = cudaGraphNodeTypeConditional;
  parameters.conditional.handle = condition;
  parameters.conditional.type = cudaGraphCondTypeWhile;
  parameters.conditional.size = 1;
  const GraphNodes before = frontier();
  cudaGraphNode_t node = nullptr;
#if CUDART_VERSION >= 13000
  const cudaError_t result =
      cudaGraphAddNode(&node, graph_, before.data(), nullptr, before.size(), &parameters);
#else
  const cudaError_t result =
      cudaGraphAddNode(&node, graph_, before.data(), before.size(), &parameters);
#endif
  check(result, "adding a loop");
  set_frontier({node});
  return parameters.conditional.phGraph_out[0];
}

} // namespace halograph::detail::cuda
