#pragma once

#include "graph/machine/placement.hpp"
#include "graph/starpu/runtime.hpp"

namespace halograph::detail {

/// A rank's share of its node, opened: StarPU's workers, and the memory and GPUs that they use.
class Devices {
public:
  /// Collective.
  Devices(const Communicator& communicator, const ContextOptions& options, Watchdog& watchdog);

  [[nodiscard]] const NodeShare& share() const { return share_; }
  [[nodiscard]] Executor executor() const { return executor_; } ///< never `automatic`
  [[nodiscard]] Runtime& runtime() const { return *runtime_; }
  [[nodiscard]] const Runtime::Channel& channel() const { return channel_; }
  [[nodiscard]] Device& device() const { return *device_; }

  [[nodiscard]] Gpus* gpus() const { return gpus_; } ///< null on the CPU backend
  [[nodiscard]] int gpu_count() const { return static_cast<int>(share_.placement.gpus.size()); }
  [[nodiscard]] int gpu_number(int gpu) const { return share_.placement.gpus[gpu]; } ///< CUDA's

  [[nodiscard]] bool mpi_takes_gpu_memory() const;

private:
  NodeShare share_{};
  Executor executor_;
  Runtime::Channel channel_;
  std::shared_ptr<Runtime> runtime_;
  std::unique_ptr<Device> device_;
  Gpus* gpus_ = nullptr;
};

} // namespace halograph::detail
