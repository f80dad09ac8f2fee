#pragma once

#include "graph/capture/capture.hpp"
#include "graph/cuda/cuda_gpus.hpp"
#include "graph/executors/gpu_schedule.hpp"

#include <vector>

namespace halograph::detail::cuda {

/// One GPU's strand as a CUDA graph, with exactly the strand's edges.
class StrandGraph {
public:
  struct Setting {
    const CudaGpus* gpus;
    const Stamper* stamper;
    bool waits; ///< whether any kernel may wait for another GPU or rank
  };

  StrandGraph(const Strand& strand, const SlotValues& values, int gpu, const Setting& setting);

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

  [[nodiscard]] const Card& card() const { return setting_.gpus->card(gpu_); }

  void record(const Strand& strand, const SlotValues& values, const Capture& capture);
  void record_codelet(const Dag& dag, const Node& node, const SlotValues& values,
                      const Capture& capture);
  void record_loop(const Cycle& cycle, const SlotValues& values, const Capture& capture);
  void record_handshake(unsigned to, unsigned from, const Capture& capture) const;

  int gpu_;
  Setting setting_;
  Graph graph_; ///< owns the nodes that updates name
  GraphExec executable_;
  std::vector<SlotUser> slot_users_;
};

} // namespace halograph::detail::cuda
