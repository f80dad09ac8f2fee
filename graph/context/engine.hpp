#pragma once

#include "graph/context/watchdog.hpp"
#include "graph/machine/device.hpp"
#include "graph/mpi/communicator.hpp"
#include "graph/starpu/runtime.hpp"
#include "graph/starpu/task_tracker.hpp"
#include "graph/transport/ipc_windows.hpp"
#include "graph/transport/policies.hpp"
#include "graph/tuning/tuner.hpp"

#include <halograph/graph/context.hpp>

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>

namespace halograph::detail {

class Gpus;
class Topology;
struct NodeShare;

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
  Engine(MPI_Comm comm, const ContextOptions& given);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine() = default;

  /// For the calling thread's own agreements, and for programs, which a worker may be running.
  [[nodiscard]] const Communicator& communicator() const { return communicator_; }
  [[nodiscard]] const Communicator& traffic() const { return traffic_; }

  [[nodiscard]] MPI_Comm starpu_communicator() const { return channel_.comm; }
  [[nodiscard]] Runtime& runtime() const { return *runtime_; }
  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] const Placement& placement() const { return placement_; }
  [[nodiscard]] const Policies& policies() const { return policies_; }
  [[nodiscard]] IpcWindows& windows() const { return *windows_; }
  [[nodiscard]] Tuner& tuner() const { return *tuner_; }
  [[nodiscard]] Executor executor() const { return executor_; }
  [[nodiscard]] Watchdog& watchdog() { return watchdog_; }
  [[nodiscard]] TaskTracker& tracker() { return tracker_; }
  [[nodiscard]] Tally& tally() { return tally_; }
  [[nodiscard]] Counters counters() const;

  [[nodiscard]] Gpus* gpus() const { return gpus_; } ///< null on the CPU backend
  [[nodiscard]] int gpu_count() const { return static_cast<int>(placement_.gpus.size()); }
  [[nodiscard]] int gpu_number(int gpu) const { return placement_.gpus[gpu]; } ///< CUDA's

  /// Keeps a wait on a flag from holding up what another rank needs. A node that another rank waits
  /// for reads this, and a wait writes it, so it comes after all earlier such nodes. It has no
  /// contents, and is empty unless the context uses windows.
  [[nodiscard]] const Buffer& token() const { return token_; }

  [[nodiscard]] void* allocate(std::size_t bytes, Memory memory, int gpu);
  void release(void* address, std::size_t bytes, Memory memory) noexcept;

  /// Which of the rank's GPUs holds some memory of the caller's; none for the host. Throws, naming
  /// `argument`, if it is null, misaligned, or out of the context's reach.
  [[nodiscard]] std::optional<int>
  locate(std::string_view argument, std::span<const std::byte> bytes, std::size_t alignment) const;

  /// Locates what `Buffer::wrap` was given, and holds it until it is given back. Edges follow from
  /// buffers and not from addresses, so no byte can be borrowed twice.
  [[nodiscard]] std::optional<int> borrow(std::span<const std::byte> bytes);
  void give_back(const std::byte* address) noexcept { borrowed_.erase(address); }

  /// See `Context::set_stream`. `follow_caller` keeps a stream that has been set.
  void follow(CUstream_st* stream);
  void follow_caller();

  /// The first of `max_tag` + 1 tags for the next exchange with `peer` through StarPU-MPI. Messages
  /// leave when their data is ready, not in order, so each exchange has tags of its own.
  [[nodiscard]] std::int64_t next_tags(int peer);

  /// Call before putting work in `lane`.
  void enter(Lane lane);

  /// Call after handing work to StarPU, which no stream of the caller's would wait for.
  void leave();

  /// Waits for all work, and throws what a codelet threw.
  void wait();

  /// As `wait` in the lane of tasks, but the workers stay awake, because more are about to come.
  void catch_up();

  /// Waits for all work, for a destructor. False if some may still be running.
  [[nodiscard]] bool drain() noexcept;

private:
  void open_devices(const ContextOptions& options, const Topology& topology,
                    const NodeShare& share);
  [[nodiscard]] bool mpi_takes_gpu_memory();
  void open_windows(const NodeShare& share, const TuningOptions& tuning);
  void settle();
  [[nodiscard]] std::int64_t& bytes_held(Memory memory);

  Watchdog watchdog_;
  Communicator communicator_;
  Communicator traffic_;
  Placement placement_;
  Runtime::Channel channel_;
  std::shared_ptr<Runtime> runtime_;
  std::unique_ptr<Device> device_;
  Gpus* gpus_ = nullptr;
  Executor executor_ = Executor::tasks;
  Policies policies_;
  std::unique_ptr<IpcWindows> windows_;
  std::unique_ptr<Tuner> tuner_;
  Buffer token_;

  Lane lane_ = Lane::idle;
  bool follows_caller_ = false;
  std::map<const std::byte*, std::size_t> borrowed_;
  std::optional<Runtime::Awake> awake_;
  TaskTracker tracker_;
  std::map<int, std::uint32_t> exchanges_;
  Tally tally_;
  Counters memory_;
};

} // namespace halograph::detail
