#pragma once

#include "graph/cuda/api.hpp"
#include "graph/gpu.hpp"

namespace halograph::detail::cuda {

class CudaGpu final : public Gpu {
public:
  CudaGpu(int number, Watchdog& watchdog);

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] std::size_t capacity(Memory memory) const override;
  [[nodiscard]] void* allocate(std::size_t bytes, Memory memory) override;
  void release(void* address, std::size_t bytes, Memory memory) noexcept override;
  void copy(void* to, const void* from, std::size_t bytes) override;
  void synchronize() override;

  void run(const Work& work) override;
  void run_in_task(const Work& work) override;
  void hold_task() override;
  void copy_async(CudaQueue& queue, void* to, const void* from, std::size_t bytes) override;
  [[nodiscard]] std::unique_ptr<CapturedProgram> captured(Engine& engine, const Dag& dag) override;

  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] const GpuTraits& traits() const { return traits_; }
  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }

  /// Host memory for loops to write to on each trip; see `Watchdog::pulse`.
  [[nodiscard]] std::uint32_t* pulse() const { return pulse_.get(); }

  /// Marks the present end of the GPU's own stream.
  void mark();
  void wait_for_mark();

private:
  int number_;
  Watchdog* watchdog_;
  std::string name_;
  std::size_t capacity_ = 0;
  GpuTraits traits_;
  Stream stream_;
  Event mark_;
  Owner<std::uint32_t*, cudaFreeHost> pulse_;
};

} // namespace halograph::detail::cuda
