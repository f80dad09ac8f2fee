#pragma once

#include "graph/communicator.hpp"

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

struct _starpu_data_state; // NOLINT(bugprone-reserved-identifier): StarPU's name

namespace halograph::detail {

/// StarPU and StarPU-MPI. They are process-wide, so all contexts share one of these, which the
/// first starts and the last stops.
class Runtime {
public:
  struct Workers {
    int cpus = 1;
    std::optional<int> gpu; ///< CUDA's number for it
  };

  /// Keeps the workers looking for tasks. While there is none of these they sleep.
  class Awake {
  public:
    explicit Awake(Runtime& runtime);
    Awake(const Awake&) = delete;
    Awake& operator=(const Awake&) = delete;
    ~Awake();

  private:
    Runtime* runtime_;
  };

  /// Takes over `comm`, a duplicate that carries only StarPU-MPI's messages from now on.
  static std::shared_ptr<Runtime> acquire(MPI_Comm comm, const Workers& workers);

  Runtime(MPI_Comm comm, const Workers& workers);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  [[nodiscard]] const Workers& workers() const { return workers_; }

  /// StarPU's memory node for the GPU.
  [[nodiscard]] static int gpu_node();

  /// Tells the idle hook that the calling worker has had a task.
  static void note_work();

  /// An empty handle that keeps the tasks which launch graphs in the order of submission.
  [[nodiscard]] _starpu_data_state* graph_turn() const { return graph_turn_; }

private:
  void adopt(MPI_Comm comm);

  Workers workers_;
  std::vector<MPI_Comm> comms_; ///< StarPU-MPI polls each until it stops, so all live that long
  int idle_hook_ = -1;
  _starpu_data_state* graph_turn_ = nullptr;
  std::mutex mutex_;
  int awake_ = 0;
};

} // namespace halograph::detail
