#pragma once

#include "graph/cuda/capture.hpp"
#include "graph/cuda/cuda_gpu.hpp"
#include "graph/dag.hpp"

#include <span>
#include <vector>

namespace halograph::detail::cuda {

/// Some GPU nodes of a program as one CUDA graph, with exactly the program's edges among them.
class Segment {
public:
  /// Captures `members`, which are in the order of recording and not empty.
  Segment(const Dag& dag, std::span<const std::size_t> members, const SlotValues& values,
          const CudaGpu& gpu);

  /// Points the kernels whose slots have changed at their new buffers, and launches the graph.
  void launch(const SlotValues& values);

private:
  /// A node that uses slots, the addresses that the graph has for it, and its kernels there.
  struct SlotUser {
    const Node* node;
    Operands operands;
    std::vector<cudaGraphNode_t> kernels;
  };

  void record(const Dag& dag, std::span<const std::size_t> members, const SlotValues& values,
              const Capture& capture);
  void record_codelet(const Dag& dag, const Node& node, const SlotValues& values,
                      const Capture& capture);
  void record_loop(const Loop& loop, const SlotValues& values, const Capture& capture);

  const CudaGpu* gpu_;
  Graph graph_; ///< owns the nodes that updates name
  GraphExec executable_;
  std::vector<SlotUser> slot_users_;
};

} // namespace halograph::detail::cuda
