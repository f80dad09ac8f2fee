#include "graph/capture/gpu_graph.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace halograph::detail::cuda {
namespace {

bool is_kernel(cudaGraphNode_t node) {
  cudaGraphNodeType type{};
  check(cudaGraphNodeGetType(node, &type), "reading a node's type");
  return type == cudaGraphNodeTypeKernel;
}

/// Whether `kernel` may start while its predecessors, other kernels, are still running. Code built
/// for GPUs before compute capability 9.0 has no instruction to wait with.
bool can_start_early(const void* kernel, const GraphNodes& predecessors) {
  if (predecessors.empty() || !std::ranges::all_of(predecessors, is_kernel)) {
    return false;
  }
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "loading a kernel");
  return attributes.ptxVersion >= 90;
}

/// Lets a kernel's blocks go before those of others that are ready, such as a large interior's.
void hasten(cudaGraphNode_t kernel) {
  cudaKernelNodeAttrValue value{};
  value.priority = -1;
  check(cudaGraphKernelNodeSetAttribute(kernel, cudaKernelNodeAttributePriority, &value),
        "setting a kernel's priority");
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

GpuGraph::GpuGraph(const GpuSchedule& schedule, const SlotValues& values, int gpu,
                   const Setting& setting)
    : gpu_(gpu), setting_(setting) {
  const ScopedDevice current(device().number);
  graph_ = make_graph();
  Capture capture(graph_.get());
  record(schedule, values, capture);
  if (setting.served && gpu == 0) {
    CaptureQueue queue(capture, device().traits, {});
    launch_raise(setting.gpus->end_flag(), queue);
  }
  capture.end();
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, graph_.get(),
                             setting.served ? cudaGraphInstantiateFlagUseNodePriority : 0),
        "instantiating a graph");
  executable_.reset(executable);
  // A first launch may need an idle GPU, and find it waiting for this graph or for this thread.
  if (setting.gpus->count() > 1 || setting.served) {
    check(cudaGraphUpload(executable, device().stream), "uploading a graph");
  }
}

// NOLINTBEGIN(misc-no-recursion): as deep as loops nest

void GpuGraph::record(const GpuSchedule& schedule, const SlotValues& values,
                      const Capture& capture) {
  const GraphNodes start = capture.frontier();
  std::vector<GraphNodes> ends;
  const auto come_after = [&](const std::vector<std::size_t>& steps) {
    std::set<cudaGraphNode_t> nodes(start.begin(), steps.empty() ? start.end() : start.begin());
    for (const std::size_t step : steps) {
      nodes.insert(ends[step].begin(), ends[step].end());
    }
    capture.set_frontier({nodes.begin(), nodes.end()});
  };
  for (const auto& [work, after] : schedule.steps) {
    come_after(after);
    if (const auto* const* node = std::get_if<const Node*>(&work)) {
      record_stamp(**node, Moment::begin, capture);
      record_codelet(*schedule.dag, **node, values, capture);
      record_stamp(**node, Moment::end, capture);
    } else if (const auto* cycle = std::get_if<Cycle>(&work)) {
      record_loop(*cycle, values, capture);
    } else if (const auto* signal = std::get_if<Signal>(&work)) {
      record_handshake(1U << signal->to, 0, capture);
    } else if (const auto* await = std::get_if<Await>(&work)) {
      record_handshake(0, 1U << await->from, capture);
    } else {
      record_handshake(~0U, ~0U, capture);
    }
    ends.push_back(capture.frontier());
  }
  come_after(schedule.last);
}

void GpuGraph::record_loop(const Cycle& cycle, const SlotValues& values, const Capture& capture) {
  const LoopTest test{.handle = capture.make_condition(),
                      .condition = address_of(cycle.loop->condition),
                      .meeting = setting_.gpus->handshake(gpu_, ~0U, ~0U),
                      .may_expire = setting_.waits};
  const auto record_test = [&](const Capture& into) {
    CaptureQueue queue(into, device().traits, {});
    launch_loop_test(test, queue);
  };
  record_test(capture);
  Capture body(capture.add_while(test.handle));
  setting_.timer->stamp_trip(*cycle.loop, gpu_, body.stream());
  record(*cycle.body, values, body);
  record_test(body);
  body.end();
}

// NOLINTEND(misc-no-recursion)

void GpuGraph::record_stamp(const Node& node, Moment moment, const Capture& capture) const {
  if (*setting_.timer) {
    setting_.timer->stamp(node, moment, gpu_, capture.stream());
    hasten(capture.frontier().at(0)); // or an urgent node would wait behind its own stamp
  }
}

void GpuGraph::record_handshake(unsigned to, unsigned from, const Capture& capture) const {
  CaptureQueue queue(capture, device().traits, {});
  launch_handshake(setting_.gpus->handshake(gpu_, to, from), queue);
}

void GpuGraph::record_codelet(const Dag& dag, const Node& node, const SlotValues& values,
                              const Capture& capture) {
  const auto& codelet = std::get<Codelet>(node.work);
  const auto changes = [&](const Access& access) {
    return access.mode == Mode::prefetch && dag.is_written(access.buffer);
  };
  CaptureQueue queue(capture, device().traits,
                     {.prefetch_is_safe = std::ranges::none_of(node.accesses, changes),
                      .with_slots = node.uses_slots ? &codelet : nullptr});
  Operands operands = values.operands(node);
  codelet.cuda(operands, queue);
  if (setting_.served && (codelet.urgent || node.contact != Contact::none)) {
    std::ranges::for_each(queue.kernels(), hasten);
  }
  if (node.uses_slots) {
    slot_users_.push_back({&node, std::move(operands), queue.kernels()});
  }
}

void GpuGraph::bind(const SlotValues& values) {
  for (SlotUser& user : slot_users_) {
    if (Operands operands = values.operands(*user.node); operands != user.operands) {
      const ScopedDevice current(device().number);
      UpdateQueue queue(executable_.get(), user.kernels, device().traits);
      std::get<Codelet>(user.node->work).cuda(operands, queue);
      queue.finish();
      user.operands = std::move(operands);
    }
  }
}

void GpuGraph::launch() {
  const ScopedDevice current(device().number);
  check(cudaGraphLaunch(executable_.get(), device().stream), "launching a graph");
}

} // namespace halograph::detail::cuda
