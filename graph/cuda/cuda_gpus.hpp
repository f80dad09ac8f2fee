#pragma once

#include "graph/capture/stage_clock.hpp"
#include "graph/cuda/gpu.hpp"
#include "graph/cuda/staged_mpi.hpp"
#include "graph/machine/gpus.hpp"

namespace halograph::detail::cuda {

/// Graphs on several GPUs end by meeting, so the first GPU's stream stands for them all.
class CudaGpus final : public Gpus {
public:
  CudaGpus(const std::vector<int>& numbers, Watchdog& watchdog);
  CudaGpus(const CudaGpus&) = delete;
  CudaGpus& operator=(const CudaGpus&) = delete;
  ~CudaGpus() override;

  [[nodiscard]] std::string name() const override { return gpus_[0].name; }
  [[nodiscard]] std::size_t capacity(Memory memory) const override;
  [[nodiscard]] std::size_t free_bytes() const override;
  [[nodiscard]] void* allocate(std::size_t bytes, Memory memory, int gpu) override;
  void release(void* address, std::size_t bytes, Memory memory) noexcept override;
  [[nodiscard]] std::optional<SharedMemory> share(std::size_t bytes) override;
  [[nodiscard]] Mapping map(const IpcHandle& handle, std::size_t bytes) override;
  void copy(void* to, const void* from, std::size_t bytes) override;
  void synchronize() override;

  [[nodiscard]] const GpuTraits& traits(int gpu) const override { return gpu_at(gpu).traits; }
  [[nodiscard]] std::optional<int> holder(const void* address) const override;
  void use_stream(cudaStream_t stream) override;
  void run(const Work& work) override;
  void run_in_task(int gpu, const Work& work) override;
  void hold_task() override;
  void copy_async(CudaQueue& queue, void* to, const void* from, std::size_t bytes) override;
  void launch(const IpcTransfer& transfer, CudaQueue& queue) override {
    launch_ipc(transfer, queue);
  }
  void launch(const RelayTransfer& transfer, CudaQueue& queue) override {
    launch_relay(transfer, queue);
  }
  void launch(const RingTransfer& transfer, CudaQueue& queue) override {
    launch_ring(transfer, queue);
  }
  void deliver(const Messages& messages, const Communicator& communicator) override;
  void time_stages(const std::filesystem::path& file) override { clock_.emplace(gpus_, file); }
  [[nodiscard]] std::unique_ptr<CapturedProgram> captured(const HostSteps& host, const Dag& dag,
                                                          CaptureOptions options) override;

  [[nodiscard]] int count() const { return static_cast<int>(gpus_.size()); }
  [[nodiscard]] const Gpu& gpu_at(int gpu) const { return gpus_[static_cast<std::size_t>(gpu)]; }

  /// For `gpu`, with a bit in `to` and `from` for each GPU; its own is ignored.
  [[nodiscard]] Handshake handshake(int gpu, unsigned to, unsigned from) const;

  /// Where a graph says that it has ended.
  [[nodiscard]] std::uint32_t& end_flag() const { return flags_->ended; }

  /// Throws if a kernel has failed.
  void check_streams() const;

  /// Makes the other GPUs wait for what the caller has put on the first one's stream.
  void fan_out();

  /// Marks the present end of the GPUs' own streams.
  void mark();
  void wait_for_mark() { await_event(*watchdog_, mark_.get()); }

  /// As `deliver`, but it goes by the mark, and leaves the last copies to the streams.
  void deliver_after_mark(const Messages& messages, const Communicator& communicator,
                          const StagedMpi::Notice& notice = {}) {
    staged_mpi_.deliver(messages, communicator, mark_.get(), notice);
  }

private:
  Watchdog* watchdog_;
  std::vector<Gpu> gpus_;
  StagedMpi staged_mpi_;
  Event mark_;
  Owner<WatchdogFlags*, cudaFreeHost> flags_;
  std::optional<StageClock> clock_;
};

} // namespace halograph::detail::cuda
