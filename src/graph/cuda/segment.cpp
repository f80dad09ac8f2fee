#include "graph/cuda/segment.hpp"

#include "graph/cuda/loop_condition.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

namespace halograph::detail::cuda {
namespace {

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

/// Captures kernels, and notes which nodes they made.
class CaptureQueue final : public StreamQueue {
public:
  struct Rules {
    bool prefetch_is_safe = true;
    const Codelet* with_slots = nullptr;
  };

  CaptureQueue(const Capture& capture, const GpuTraits& gpu, const Rules& rules)
      : StreamQueue(capture.stream(), gpu), capture_(&capture), rules_(rules) {}

  [[nodiscard]] cudaStream_t stream() override {
    if (rules_.with_slots != nullptr) {
      throw InvalidArgument("codelet " + rules_.with_slots->name +
                            " has slots, so it must use CudaQueue::launch and not the stream");
    }
    return StreamQueue::stream();
  }

  [[nodiscard]] const GraphNodes& kernels() const { return kernels_; }

private:
  void enqueue(const void* kernel, const KernelLaunch& shape, const void* argument) override {
    launch_on_stream(kernel, shape, argument,
                     shape.starts_early && rules_.prefetch_is_safe &&
                         can_start_early(kernel, capture_->frontier()));
    kernels_.push_back(capture_->frontier().at(0));
  }

  const Capture* capture_;
  Rules rules_;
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
                 const CudaGpu& gpu)
    : gpu_(&gpu), graph_(make_graph()) {
  Capture capture(graph_.get());
  record(dag, members, values, capture);
  capture.end();
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, graph_.get()), "instantiating a graph");
  executable_.reset(executable);
}

// NOLINTBEGIN(misc-no-recursion): as deep as loops nest

void Segment::record(const Dag& dag, std::span<const std::size_t> members, const SlotValues& values,
                     const Capture& capture) {
  std::map<std::size_t, GraphNodes> ends; // a predecessor in an earlier segment has none
  std::set<cudaGraphNode_t> leaves;
  for (const std::size_t member : members) {
    const Node& node = dag.nodes()[member];
    std::set<cudaGraphNode_t> predecessors;
    for (const std::size_t predecessor : node.predecessors) {
      predecessors.insert(ends[predecessor].begin(), ends[predecessor].end());
    }
    capture.set_frontier({predecessors.begin(), predecessors.end()});
    if (const auto* loop = std::get_if<Loop>(&node.work)) {
      record_loop(*loop, values, capture);
    } else {
      record_codelet(dag, node, values, capture);
    }
    ends[member] = capture.frontier();
    for (cudaGraphNode_t predecessor : predecessors) {
      leaves.erase(predecessor);
    }
    leaves.insert(ends[member].begin(), ends[member].end());
  }
  capture.set_frontier({leaves.begin(), leaves.end()});
}

void Segment::record_loop(const Loop& loop, const SlotValues& values, const Capture& capture) {
  const LoopTest test{.handle = capture.make_condition(),
                      .condition = Region::of(loop.condition).bytes().data(),
                      .pulse = gpu_->pulse()};
  const auto record_test = [&](const Capture& into) {
    CaptureQueue queue(into, gpu_->traits(), {});
    launch_loop_test(test, queue);
  };
  record_test(capture);
  Capture body(capture.add_while(test.handle));
  std::vector<std::size_t> all(loop.body->nodes().size());
  std::iota(all.begin(), all.end(), 0);
  record(*loop.body, all, values, body);
  record_test(body);
  body.end();
}

// NOLINTEND(misc-no-recursion)

void Segment::record_codelet(const Dag& dag, const Node& node, const SlotValues& values,
                             const Capture& capture) {
  const auto& codelet = std::get<Codelet>(node.work);
  const auto changes = [&](const Access& access) {
    return access.mode == Mode::prefetch && dag.is_written(access.buffer);
  };
  CaptureQueue queue(capture, gpu_->traits(),
                     {.prefetch_is_safe = std::ranges::none_of(node.accesses, changes),
                      .with_slots = node.uses_slots ? &codelet : nullptr});
  Operands operands = values.operands(node);
  codelet.cuda(operands, queue);
  if (node.uses_slots) {
    slot_users_.push_back({&node, std::move(operands), queue.kernels()});
  }
}

void Segment::launch(const SlotValues& values) {
  for (SlotUser& user : slot_users_) {
    if (Operands operands = values.operands(*user.node); operands != user.operands) {
      UpdateQueue queue(executable_.get(), user.kernels, gpu_->traits());
      std::get<Codelet>(user.node->work).cuda(operands, queue);
      queue.finish();
      user.operands = std::move(operands);
    }
  }
  check(cudaGraphLaunch(executable_.get(), gpu_->stream()), "launching a graph");
}

} // namespace halograph::detail::cuda
