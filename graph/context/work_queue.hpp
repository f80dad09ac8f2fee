#pragma once

#include "graph/context/devices.hpp"
#include "graph/starpu/task_tracker.hpp"

namespace halograph::detail {

/// The ways in which work reaches the device: a StarPU task for each node, one for a program's
/// graphs, or without StarPU: straight onto the GPU's stream, or on CPUs in line.
enum class Submission : std::uint8_t { none, tasks, graph_tasks, stream };

/// Keeps a context's work in order. Each `Submission` orders its own, so a change between two
/// waits.
class WorkQueue {
public:
  WorkQueue(const Devices& devices, Watchdog& watchdog)
      : devices_(&devices), watchdog_(&watchdog) {}

  [[nodiscard]] TaskTracker& tracker() { return tracker_; }

  /// See `Context::set_stream`.
  void set_stream(CUstream_st* stream);
  [[nodiscard]] bool follows_caller() const { return follows_caller_; }

  /// Call before submitting work in that way.
  void enter(Submission way);

  /// Call after handing work to StarPU, which no stream of the caller's would wait for.
  void leave();

  /// Waits for all work, and throws what a codelet threw.
  void wait();

  /// As `wait` for tasks, but the workers stay awake, because more are about to come.
  void catch_up();

  /// Calls `function` in the midst of a run, with no work pending before it or after it.
  void lend_to(const std::function<void()>& function);

  /// Waits for all work, for a destructor. False if some may still be running.
  [[nodiscard]] bool drain() noexcept;

private:
  void settle();

  const Devices* devices_;
  Watchdog* watchdog_;
  Submission way_ = Submission::none;
  bool follows_caller_ = false;
  std::optional<Runtime::Awake> awake_;
  TaskTracker tracker_;
};

} // namespace halograph::detail
