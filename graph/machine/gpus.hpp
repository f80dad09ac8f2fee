#pragma once

// What the rest of the layer needs of CUDA. cuda/ and capture/ implement it, and no_cuda.cpp stands
// in for them in a build without CUDA.

#include "graph/machine/device.hpp"
#include "graph/program/dag.hpp"
#include "graph/transport/ipc_protocol.hpp"
#include "graph/transport/relay_protocol.hpp"
#include "graph/transport/ring_protocol.hpp"

#include <halograph/graph/codelet.hpp>

#include <atomic>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>

namespace halograph::detail {

class Communicator;
class HostSteps;
class Relay;

/// The most that one process drives.
constexpr int max_gpus = 8;

/// A program's CUDA graphs, and the steps on the host between them.
class CapturedProgram {
public:
  CapturedProgram() = default;
  CapturedProgram(const CapturedProgram&) = delete;
  CapturedProgram& operator=(const CapturedProgram&) = delete;
  virtual ~CapturedProgram() = default;

  /// Returns once the last graphs are on the GPUs' own streams, and those that use MPI have ended.
  /// Captures on the first call.
  virtual void launch(const SlotValues& values) = 0;
};

struct CaptureOptions {
  const Relay* relay; ///< the context's, if it has one
  bool uses_ipc;
  bool timed; ///< for a trace
};

struct GraphCounts {
  std::atomic<std::int64_t> captures = 0;
  std::atomic<std::int64_t> launches = 0;
};

/// A rank's GPUs, counted from 0. Each has a stream of its own, and can reach the others' memory.
class Gpus : public Device {
public:
  using Work = std::function<void(CudaQueue&)>;

  [[nodiscard]] virtual const GpuTraits& traits(int gpu) const = 0;

  /// CUDA's number of the GPU whose memory `address` is, managed or not; none for the host's.
  [[nodiscard]] virtual std::optional<int> holder(const void* address) const = 0;

  /// Makes a stream of the caller's the first GPU's own, after what the present one holds.
  virtual void use_stream(CUstream_st* stream) = 0;

  /// Puts `work` on the first GPU's own stream.
  virtual void run(const Work& work) = 0;

  /// Puts `work` on the stream of the calling StarPU worker, which drives `gpu`.
  virtual void run_in_task(int gpu, const Work& work) = 0;

  /// Makes the calling StarPU worker's task last until the GPUs' own streams have caught up.
  virtual void hold_task() = 0;

  virtual void copy_async(CudaQueue& queue, void* to, const void* from, std::size_t bytes) = 0;
  virtual void launch(const IpcTransfer& transfer, CudaQueue& queue) = 0;
  virtual void launch(const RelayTransfer& transfer, CudaQueue& queue) = 0;
  virtual void launch(const RingTransfer& transfer, CudaQueue& queue) = 0;

  /// Sends and receives after what is on the GPUs' own streams, and returns when that is done.
  virtual void deliver(const Messages& messages, const Communicator& communicator) = 0;

  /// From now on, graphs time their nodes while there is a trace. The times end up in `file`.
  virtual void time_stages(const std::filesystem::path& file) = 0;

  /// `dag` must outlive the result, and no longer change.
  [[nodiscard]] virtual std::unique_ptr<CapturedProgram>
  captured(const HostSteps& host, const Dag& dag, CaptureOptions options) = 0;

  [[nodiscard]] GraphCounts& graph_counts() { return graph_counts_; }

private:
  GraphCounts graph_counts_;
};

/// What one GPU's kernels can do in another's memory, the worst first.
enum class GpuLink : std::uint8_t {
  plain,  ///< no atomics, as over PCIe
  hidden, ///< a process cannot ask about a GPU that it does not see
  atomic
};

struct GpuAddress {
  int number;                                  ///< CUDA's, in this process
  std::uint64_t identity;                      ///< the same in every process
  std::string bus;                             ///< as in "0000:3b:00.0"
  std::map<std::uint64_t, GpuLink> links = {}; ///< to each one that this process sees
};

struct VisibleGpus {
  std::vector<GpuAddress> visible = {};
  std::string why_none;
  bool some_unfit = false; ///< there are GPUs, but this build or the driver cannot use them
};

VisibleGpus find_gpus();

/// By CUDA's numbers, which may repeat.
std::unique_ptr<Gpus> open_gpus(const std::vector<int>& numbers, Watchdog& watchdog);

/// Names a stretch of the calling thread's time for NVIDIA's profilers, until it is destroyed.
class Annotation {
public:
  explicit Annotation(const char* name);
  Annotation(const Annotation&) = delete;
  Annotation& operator=(const Annotation&) = delete;
  ~Annotation(); // NOLINT(performance-trivially-destructible): only in a build without CUDA
};

} // namespace halograph::detail
