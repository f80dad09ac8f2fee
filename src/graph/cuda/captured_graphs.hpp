#pragma once

#include "graph/cuda/cuda_gpu.hpp"
#include "graph/cuda/segment.hpp"

#include <optional>
#include <vector>

namespace halograph::detail::cuda {

/// The captured executor: plays the rounds of `schedule` on the GPU's own stream.
class CapturedGraphs final : public CapturedProgram {
public:
  CapturedGraphs(Engine& engine, CudaGpu& gpu, const Dag& dag)
      : engine_(&engine), gpu_(&gpu), dag_(&dag) {}

  void launch(const SlotValues& values) override;

private:
  struct CapturedRound {
    std::optional<Segment> before;
    std::optional<Segment> during;
    const Node* host;
    std::vector<CapturedRound> body; ///< if the host node is a loop
  };
  using Rounds = std::vector<CapturedRound>;

  [[nodiscard]] Rounds capture(const Dag& dag, const SlotValues& values) const;
  void play(Rounds& rounds, const SlotValues& values);

  Engine* engine_;
  CudaGpu* gpu_;
  const Dag* dag_;
  Rounds rounds_;
};

} // namespace halograph::detail::cuda
