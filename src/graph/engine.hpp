#pragma once

#include "graph/communicator.hpp"
#include "graph/device.hpp"
#include "graph/runtime.hpp"
#include "graph/task_tracker.hpp"
#include "graph/watchdog.hpp"

#include <halograph/graph/context.hpp>

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

namespace halograph::detail {

class Gpu;

/// The ways in which work reaches the device. Each keeps its own work in order, and a change from
/// one to another waits.
enum class Lane : std::uint8_t { idle, tasks, graph_tasks, stream };

/// `Counters` that workers may add to.
struct Tally {
  std::atomic<std::int64_t> tasks = 0;
  std::atomic<std::int64_t> captures = 0;
  std::atomic<std::int64_t> graph_launches = 0;
};

/// What a `Context` refers to.
class Engine {
public:
  Engine(MPI_Comm comm, const ContextOptions& options);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine() = default;

  [[nodiscard]] const Communicator& communicator() const { return communicator_; }
  [[nodiscard]] MPI_Comm starpu_communicator() const { return starpu_comm_; }
  [[nodiscard]] Runtime& runtime() const { return *runtime_; }
  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] Gpu* gpu() const { return gpu_; } ///< null on the CPU backend
  [[nodiscard]] Executor executor() const { return executor_; }
  [[nodiscard]] TaskTracker& tracker() { return tracker_; }
  [[nodiscard]] Tally& tally() { return tally_; }
  [[nodiscard]] Counters counters() const;

  [[nodiscard]] void* allocate(std::size_t bytes, Memory memory);
  void release(void* address, std::size_t bytes, Memory memory) noexcept;

  /// Numbers the exchanges that go through StarPU-MPI, alike on every rank, from 1.
  [[nodiscard]] std::int64_t next_exchange() { return ++exchanges_; }

  /// Call before putting work in `lane`.
  void enter(Lane lane);

  /// Waits for all work, and throws what a codelet threw.
  void wait();

  /// Waits for all work, for a destructor. False if some may still be running.
  [[nodiscard]] bool drain() noexcept;

private:
  void settle();
  [[nodiscard]] std::int64_t& bytes_held(Memory memory);

  Watchdog watchdog_;
  Communicator communicator_;
  MPI_Comm starpu_comm_ = MPI_COMM_NULL; ///< owned by the runtime
  std::shared_ptr<Runtime> runtime_;
  std::unique_ptr<Device> device_;
  Gpu* gpu_ = nullptr;
  Executor executor_ = Executor::tasks;

  Lane lane_ = Lane::idle;
  std::optional<Runtime::Awake> awake_;
  TaskTracker tracker_;
  std::int64_t exchanges_ = 0;
  Tally tally_;
  Counters memory_;
};

} // namespace halograph::detail
