#include "graph/cuda/segment.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace halograph::detail::cuda {
namespace {

using GraphNodes = std::vector<cudaGraphNode_t>;

/// The nodes that the next work on a capturing stream will depend on.
GraphNodes frontier(cudaStream_t stream) {
  cudaStreamCaptureStatus status{};
  const cudaGraphNode_t* nodes = nullptr;
  std::size_t count = 0;
#if CUDART_VERSION >= 13000
  const cudaError_t result =
      cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &nodes, nullptr, &count);
#else
  const cudaError_t result =
      cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &nodes, &count);
#endif
  check(result, "reading a capture");
  return {nodes, nodes + count};
}

void set_frontier(cudaStream_t stream, const std::set<cudaGraphNode_t>& nodes) {
  GraphNodes list(nodes.begin(), nodes.end());
#if CUDART_VERSION >= 13000
  const cudaError_t result = cudaStreamUpdateCaptureDependencies(
      stream, list.data(), nullptr, list.size(), cudaStreamSetCaptureDependencies);
#else
  const cudaError_t result = cudaStreamUpdateCaptureDependencies(stream, list.data(), list.size(),
                                                                 cudaStreamSetCaptureDependencies);
#endif
  check(result, "setting a node's edges");
}

/// Whether `kernel` may start while its one predecessor, another kernel, is still running. Code
/// built for GPUs before compute capability 9.0 has no instruction to wait with.
bool can_start_early(const void* kernel, const GraphNodes& predecessors) {
  if (predecessors.size() != 1) {
    return false;
  }
  cudaGraphNodeType type{};
  check(cudaGraphNodeGetType(predecessors[0], &type), "reading a node's type");
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "loading a kernel");
  return type == cudaGraphNodeTypeKernel && attributes.ptxVersion >= 90;
}

/// Captures one codelet, and notes which kernel nodes it made.
class CaptureQueue final : public StreamQueue {
public:
  CaptureQueue(cudaStream_t stream, const GpuTraits& gpu, const Dag& dag, const Node& node)
      : StreamQueue(stream, gpu), node_(&node),
        prefetch_is_safe_(std::ranges::none_of(node.accesses, [&](const Access& access) {
          return access.mode == Mode::prefetch && dag.is_written(access.buffer);
        })) {}

  [[nodiscard]] cudaStream_t stream() override {
    require(!node_->uses_slots, "codelet ", std::get<Codelet>(node_->work).name,
            " has slots, so it must use CudaQueue::launch and not the stream");
    return StreamQueue::stream();
  }

  [[nodiscard]] const GraphNodes& kernels() const { return kernels_; }

private:
  void enqueue(const void* kernel, const KernelLaunch& shape, const void* argument) override {
    cudaStream_t capturing = StreamQueue::stream();
    launch_on_stream(kernel, shape, argument,
                     shape.starts_early && prefetch_is_safe_ &&
                         can_start_early(kernel, frontier(capturing)));
    kernels_.push_back(frontier(capturing).at(0));
  }

  const Node* node_;
  bool prefetch_is_safe_;
  GraphNodes kernels_;
};

/// Turns a codelet's launches into new arguments for the kernel nodes that it once made.
class UpdateQueue final : public CudaQueue {
public:
  UpdateQueue(cudaGraphExec_t graph, std::span<const cudaGraphNode_t> kernels, const GpuTraits& gpu)
      : graph_(graph), kernels_(kernels), gpu_(gpu) {}

  [[nodiscard]] cudaStream_t stream() override { throw InvalidArgument(changed); }
  [[nodiscard]] const GpuTraits& gpu() const override { return gpu_; }
  void finish() const { require(kernels_.empty(), changed); }

private:
  static constexpr const char* changed = "a codelet launched other work than when it was captured";

  void enqueue(const void* kernel, const KernelLaunch& shape, const void* argument) override {
    require(!kernels_.empty(), changed);
    // NOLINTBEGIN(*-const-cast): CUDA only reads them
    void* arguments = const_cast<void*>(argument);
    const cudaKernelNodeParams parameters{.func = const_cast<void*>(kernel),
                                          .gridDim = to_dim3(shape.grid),
                                          .blockDim = to_dim3(shape.block),
                                          .sharedMemBytes =
                                              static_cast<unsigned>(shape.shared_bytes),
                                          .kernelParams = &arguments,
                                          .extra = nullptr};
    // NOLINTEND(*-const-cast)
    check(cudaGraphExecKernelNodeSetParams(graph_, kernels_.front(), &parameters),
          "binding a slot");
    kernels_ = kernels_.subspan(1);
  }

  cudaGraphExec_t graph_;
  std::span<const cudaGraphNode_t> kernels_;
  GpuTraits gpu_;
};

} // namespace

Segment::Segment(const Dag& dag, std::span<const std::size_t> members, const SlotValues& values,
                 const GpuTraits& gpu)
    : gpu_(gpu) {
  const Stream stream = make_stream();
  check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeRelaxed), "starting a capture");
  const auto end_capture = [&] {
    cudaGraph_t graph = nullptr;
    const cudaError_t status = cudaStreamEndCapture(stream.get(), &graph);
    graph_.reset(graph);
    return status;
  };
  try {
    record(dag, members, values, stream.get());
  } catch (...) {
    end_capture();
    throw;
  }
  check(end_capture(), "capturing a graph");
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, graph_.get()), "instantiating a graph");
  executable_.reset(executable);
}

void Segment::record(const Dag& dag, std::span<const std::size_t> members, const SlotValues& values,
                     cudaStream_t stream) {
  std::map<std::size_t, GraphNodes> ends; // a predecessor in an earlier segment has none
  std::set<cudaGraphNode_t> leaves;
  for (const std::size_t member : members) {
    const Node& node = dag.nodes()[member];
    std::set<cudaGraphNode_t> predecessors;
    for (const std::size_t predecessor : node.predecessors) {
      predecessors.insert(ends[predecessor].begin(), ends[predecessor].end());
    }
    set_frontier(stream, predecessors);
    CaptureQueue queue(stream, gpu_, dag, node);
    Operands operands = values.operands(node);
    std::get<Codelet>(node.work).cuda(operands, queue);
    ends[member] = frontier(stream);
    for (cudaGraphNode_t predecessor : predecessors) {
      leaves.erase(predecessor);
    }
    leaves.insert(ends[member].begin(), ends[member].end());
    if (node.uses_slots) {
      slot_users_.push_back({&node, std::move(operands), queue.kernels()});
    }
  }
  set_frontier(stream, leaves);
}

void Segment::launch(const SlotValues& values, cudaStream_t stream) {
  for (SlotUser& user : slot_users_) {
    if (Operands operands = values.operands(*user.node); operands != user.operands) {
      UpdateQueue queue(executable_.get(), user.kernels, gpu_);
      std::get<Codelet>(user.node->work).cuda(operands, queue);
      queue.finish();
      user.operands = std::move(operands);
    }
  }
  check(cudaGraphLaunch(executable_.get(), stream), "launching a graph");
}

} // namespace halograph::detail::cuda
