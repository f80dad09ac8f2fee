#pragma once

#include "graph/capture/capture.hpp"
#include "graph/cuda/cuda_gpus.hpp"
#include "graph/executors/gpu_schedule.hpp"

#include <vector>

namespace halograph::detail::cuda {

/// One GPU's schedule as a CUDA graph, with exactly the schedule's edges.
class GpuGraph {
public:
  struct Setting {
    const CudaGpus* gpus;
    const NodeTimer* timer;
    bool waits;  ///< whether any kernel may wait for another GPU or rank
    bool served; ///< whether the host makes MPI calls for it, and so must be told of its end
  };

  GpuGraph(const GpuSchedule& schedule, const SlotValues& values, int gpu, const Setting& setting);

  /// Points the kernels whose slots have changed at their new buffers.
  void bind(const SlotValues& values);
  void launch();

private:
  /// A node that uses slots, the addresses that the graph has for it, and its kernels there.
  struct SlotUser {
    const Node* node;
    Operands operands;
    std::vector<cudaGraphNode_t> kernels;
  };

  [[nodiscard]] const Gpu& device() const { return setting_.gpus->gpu_at(gpu_); }

  void record(const GpuSchedule& schedule, const SlotValues& values, const Capture& capture);
  void record_codelet(const Dag& dag, const Node& node, const SlotValues& values,
                      const Capture& capture);
  void record_loop(const Cycle& cycle, const SlotValues& values, const Capture& capture);
  void record_stamp(const Node& node, Moment moment, const Capture& capture) const;
  void record_handshake(unsigned to, unsigned from, const Capture& capture) const;

  int gpu_;
  Setting setting_;
  Graph graph_; ///< owns the nodes that updates name
  GraphExec executable_;
  std::vector<SlotUser> slot_users_;
};

} // namespace halograph::detail::cuda
