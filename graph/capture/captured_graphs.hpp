#pragma once

#include "graph/capture/gpu_graph.hpp"
#include "graph/cuda/cuda_gpus.hpp"

#include <vector>

namespace halograph::detail::cuda {

/// The captured executor: plays the rounds of `rounds_of` on the GPUs' own streams.
class CapturedGraphs final : public CapturedProgram {
public:
  CapturedGraphs(const HostSteps& host, CudaGpus& gpus, const Dag& dag, NodeTimer timer,
                 const CaptureOptions& options);

  void launch(const SlotValues& values) override;

private:
  /// Some GPU nodes.
  struct Segment {
    std::vector<GpuGraph> graphs; ///< one for each GPU, or none
    bool served = false;          ///< by the relay
  };

  struct CapturedRound {
    Segment before;
    Segment during;
    const Node* host;
    std::vector<CapturedRound> body; ///< if the host node is a loop
  };
  using Rounds = std::vector<CapturedRound>;

  [[nodiscard]] Rounds capture(const Dag& dag, const SlotValues& values) const;
  void start(Segment& segment, const SlotValues& values);
  void do_host_step(const Node& node, const SlotValues& values);
  void play(Rounds& rounds, const SlotValues& values);

  const HostSteps* host_;
  CudaGpus* gpus_;
  const Dag* dag_;
  NodeTimer timer_;
  const Relay* relay_;
  std::vector<Relayed*> channels_; ///< of the whole program
  bool waits_;
  Rounds rounds_;
};

} // namespace halograph::detail::cuda
