#pragma once

#include <halograph/graph/error.hpp>
#include <halograph/graph/fwd.hpp>

#include <mpi.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace halograph {
namespace detail {
class Engine;
}

enum class Backend {
  automatic, ///< `cuda` if every rank has a GPU, else `cpu`
  cpu,
  cuda
};

enum class Executor {
  automatic, ///< `captured` on a GPU, else `tasks`
  tasks,     ///< every node of a program is a StarPU task
  captured   ///< a program's GPU work is replayed as CUDA graphs
};

struct ContextOptions {
  Backend backend = Backend::automatic;
  Executor executor = Executor::automatic;
  /// CPU workers of this rank; 0 takes its share of the cores it is bound to. Contexts that live
  /// at the same time share the first one's workers.
  int cpu_workers = 0;
  /// How long a wait may go without progress before it throws `Timeout`.
  std::chrono::duration<double> timeout = std::chrono::minutes(10);
};

/// What this rank has done in a context so far.
struct Counters {
  std::int64_t tasks = 0;          ///< StarPU tasks submitted
  std::int64_t captures = 0;       ///< programs turned into CUDA graphs
  std::int64_t graph_launches = 0; ///< CUDA graphs launched
  std::int64_t allocations = 0;    ///< buffers allocated
  std::int64_t device_bytes = 0;   ///< held now where the fields live
  std::int64_t peak_device_bytes = 0;
  std::int64_t host_bytes = 0; ///< held now in page-locked host memory, beside a GPU
};

/// The ranks, the device of each, and the runtime that drives them.
///
/// Copies refer to the same context, and whatever is made from it keeps it alive. One thread at a
/// time may use a context and its objects. Calls are collective unless they only ask a question.
class Context {
public:
  /// Works on `MPI_COMM_WORLD`.
  explicit Context(const ContextOptions& options = {});

  /// Works on a duplicate of `comm`. If MPI is not running, starts it and finalises it at exit;
  /// otherwise it must provide `MPI_THREAD_MULTIPLE`.
  explicit Context(MPI_Comm comm, const ContextOptions& options = {});

  [[nodiscard]] int rank() const;
  [[nodiscard]] int size() const;
  [[nodiscard]] Backend backend() const;   ///< never `automatic`
  [[nodiscard]] Executor executor() const; ///< never `automatic`
  [[nodiscard]] int cpu_workers() const;
  [[nodiscard]] std::string device_name() const;
  [[nodiscard]] Counters counters() const;

  /// Returns when all of this rank's work has ended, and throws what a codelet threw.
  void wait() const;

  /// Runs `step`, which must not communicate, on every rank. If it throws on any, the error of the
  /// lowest such rank is thrown on all, so that none is left waiting for the others.
  void collectively(const std::function<void()>& step) const;

private:
  friend struct detail::Internals;
  std::shared_ptr<detail::Engine> state_;
};

} // namespace halograph
