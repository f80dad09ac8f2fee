#pragma once

#include "graph/capture/timestamp.hpp"
#include "graph/cuda/gpu.hpp"
#include "graph/program/dag.hpp"

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace halograph::detail::cuda {

class StageClock;

/// Times the nodes of one program. With no clock, it does nothing.
class NodeTimer {
public:
  NodeTimer() = default;
  NodeTimer(StageClock& clock, const Dag& dag);

  explicit operator bool() const { return clock_ != nullptr; }

  /// These put a tiny kernel on a stream of `gpu`, which may be capturing.
  void stamp(const Node& node, Moment moment, int gpu, cudaStream_t stream) const;
  void stamp_trip(const Loop& loop, int gpu, cudaStream_t stream) const;
  void stamp_run(int gpu, cudaStream_t stream) const;

private:
  void enrol(const Dag& dag);

  StageClock* clock_ = nullptr;
  std::map<const Node*, std::uint32_t> labels_; ///< rising in the order of recording
};

/// To StarPU a graph is one task. For a trace, this has the GPUs note when each node begins and
/// ends, and at last writes that as CSV, in microseconds after the trace's event `epoch_event`.
class StageClock {
public:
  static constexpr const char* epoch_event = "halograph_epoch";

  StageClock(std::span<const Gpu> gpus, std::filesystem::path file);
  StageClock(const StageClock&) = delete;
  StageClock& operator=(const StageClock&) = delete;
  ~StageClock();

  [[nodiscard]] std::uint32_t add_label(const Node& node);
  void stamp(std::uint32_t label, Moment moment, int gpu, cudaStream_t stream) const;

private:
  struct Label {
    std::string name;
    double flops;
  };

  struct Log {
    Owner<Timestamp*, cudaFree> entries;
    double first_microseconds = 0; ///< of its first stamp
  };

  void write(std::ostream& out, std::size_t gpu) const;

  std::span<const Gpu> gpus_;
  std::filesystem::path file_;
  std::vector<Label> labels_;
  std::vector<Log> logs_;
};

} // namespace halograph::detail::cuda
