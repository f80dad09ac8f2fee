#pragma once

// What the rest of the layer needs of CUDA. cuda/ implements it, and no_cuda.cpp stands in for
// that folder in a build without CUDA.

#include "graph/dag.hpp"
#include "graph/device.hpp"

#include <halograph/graph/codelet.hpp>

#include <functional>
#include <memory>
#include <string>

namespace halograph::detail {

class Engine;

/// A program's CUDA graphs, and the steps on the host between them.
class CapturedProgram {
public:
  CapturedProgram() = default;
  CapturedProgram(const CapturedProgram&) = delete;
  CapturedProgram& operator=(const CapturedProgram&) = delete;
  virtual ~CapturedProgram() = default;

  /// Returns once the last graph is on the GPU's own stream. Captures on the first call.
  virtual void launch(const SlotValues& values) = 0;
};

class Gpu : public Device {
public:
  using Work = std::function<void(CudaQueue&)>;

  /// Puts `work` on the GPU's own stream.
  virtual void run(const Work& work) = 0;

  /// Puts `work` on the stream of the calling StarPU worker.
  virtual void run_in_task(const Work& work) = 0;

  /// Makes the calling StarPU worker's task last until the GPU's own stream has caught up.
  virtual void hold_task() = 0;

  virtual void copy_async(CudaQueue& queue, void* to, const void* from, std::size_t bytes) = 0;

  /// `dag` must outlive the result, and no longer change.
  [[nodiscard]] virtual std::unique_ptr<CapturedProgram> captured(Engine& engine,
                                                                  const Dag& dag) = 0;
};

struct GpuCensus {
  int count = 0;
  std::string why_none;
};

GpuCensus count_gpus();
std::unique_ptr<Gpu> open_gpu(int number, Watchdog& watchdog);

} // namespace halograph::detail
