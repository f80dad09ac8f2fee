#pragma once

#include "graph/mpi/communicator.hpp"

#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <set>

struct _starpu_data_state; // NOLINT(bugprone-reserved-identifier): StarPU's name

namespace halograph::detail {

/// StarPU and StarPU-MPI. They are process-wide, so all contexts share one of these, which the
/// first starts and the last stops.
///
/// If the caller has started StarPU, this uses it, and does without StarPU-MPI. Nothing
/// tells whether that is running, and a second communicator leaves it a stray receive when it
/// stops. It also does without below `MPI_THREAD_MULTIPLE`, since StarPU-MPI has a thread.
class Runtime {
public:
  struct Workers {
    int cpus = 1;
    std::set<int> gpus; ///< by CUDA's numbers
  };

  /// What a context asks for. Only the first one's counts.
  struct Request {
    Workers workers;
    std::filesystem::path trace;
    int rank; ///< which names its trace
  };

  /// Each GPU has a worker, and so a stream, for each of these.
  enum class StreamRole : std::uint8_t { compute, copy_out, copy_in };

  /// What the name of each rank's trace begins with.
  static constexpr const char* trace_name = "prof_file_halograph";

  /// Keeps the workers looking for tasks. While there is none of these they sleep, unless they are
  /// the program's and it has not paused them.
  class Awake {
  public:
    explicit Awake(Runtime& runtime);
    Awake(const Awake&) = delete;
    Awake& operator=(const Awake&) = delete;
    ~Awake();

  private:
    Runtime* runtime_;
  };

  /// A context's share of a communicator that carries only StarPU-MPI's messages.
  struct Channel {
    MPI_Comm comm = MPI_COMM_NULL;
    std::int64_t id = -1;    ///< of `comm`, the same on all its ranks
    std::int64_t serial = 0; ///< of the context, likewise
  };

  /// StarPU-MPI polls every communicator that it was ever given, so contexts on the same ranks get
  /// the same one. Without StarPU-MPI there is none. Collective.
  [[nodiscard]] static Channel find_channel(const Communicator& communicator);

  /// Takes over the channel's communicator.
  static std::shared_ptr<Runtime> acquire(const Channel& channel, const Request& request);

  /// Whether it uses the caller's StarPU, or would.
  [[nodiscard]] static bool finds_callers_starpu();

  /// Whoever started them.
  [[nodiscard]] static std::optional<Workers> running_workers();
  [[nodiscard]] static bool has_ever_started();
  [[nodiscard]] static bool has_several_contexts();

  Runtime(MPI_Comm comm, const Request& request);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  [[nodiscard]] const Workers& workers() const { return workers_; }
  [[nodiscard]] bool uses_callers_starpu() const { return is_callers_; }
  [[nodiscard]] bool is_tracing() const { return tracing_; }

  /// Only if it was started with a trace.
  void set_tracing(bool on);

  /// StarPU's numbers for the GPU that CUDA calls `gpu`.
  [[nodiscard]] static unsigned worker(int gpu, StreamRole role);
  [[nodiscard]] static int memory_node(int gpu);

  /// Tells the idle hook that the calling worker has had a task.
  static void note_work();

  /// An empty handle that keeps tasks in the order of submission: those that launch graphs, and
  /// those that may wait for other ranks.
  [[nodiscard]] _starpu_data_state* ordering_handle() const { return ordering_handle_; }

private:
  void open(const Channel& channel);
  void lift_pauses();
  void restore_pauses();

  bool is_callers_;
  MPI_Comm comm_; ///< that StarPU-MPI was started on, if it was
  Workers workers_;
  bool tracing_;
  std::set<std::int64_t> open_channels_;
  int idle_hook_ = -1;
  _starpu_data_state* ordering_handle_ = nullptr;
  std::mutex mutex_;
  int awake_ = 0;
  int lifted_pauses_ = 0;
};

} // namespace halograph::detail
