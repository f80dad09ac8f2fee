#pragma once

#include <halograph/graph/error.hpp>
#include <halograph/graph/fwd.hpp>
#include <halograph/graph/policy.hpp>

#include <mpi.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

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
  automatic, ///< `captured` on a GPU, else `tasks`, but see `Program::launch`
  tasks,     ///< every node of a program is a StarPU task
  captured   ///< a program's GPU work is replayed as CUDA graphs
};

/// All ranks give the same, but for `cpu_workers`, `timeout` and the values of `gpu_ids`.
struct ContextOptions {
  Backend backend = Backend::automatic;
  Executor executor = Executor::automatic;
  /// CPU workers of this rank; 0 takes its share of the cores it is bound to. Contexts that live
  /// at the same time share the first one's workers.
  int cpu_workers = 0;
  /// How long a wait may go without progress before it throws `Timeout`.
  std::chrono::duration<double> timeout = std::chrono::minutes(10);
  /// How many GPUs each rank drives, up to 8; 0 is its share of the node's. NVLink must join them.
  /// Contexts that live at the same time choose among the first one's.
  int gpus = 1;
  /// Or which, by CUDA's numbers. A number may repeat, to try on one GPU what is meant for several.
  std::vector<int> gpu_ids = {};
  TuningOptions tuning = {};
  /// A folder for a StarVZ trace, which is written when the last context ends. Only for the
  /// process's first context, on all ranks of `MPI_COMM_WORLD`.
  std::filesystem::path trace = {};
};

/// A rank's share of its node.
struct Placement {
  std::string node;
  std::vector<int> cores; ///< of its workers, each by the number of its first hardware thread
  std::vector<int> gpus;  ///< by CUDA's numbers
  /// Empty, unless `Backend::automatic` found GPUs and could not use them.
  std::string why_on_cpus = {};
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
  std::int64_t tunings = 0;    ///< choices that were measured, and not found in the cache
  double tuning_seconds = 0;
};

/// The ranks, the devices of each, and the runtime that drives them.
///
/// Copies refer to the same context, and whatever is made from it keeps it alive. One thread at a
/// time may use a context and its objects. Calls are collective unless they only ask a question,
/// and a thread that uses several contexts calls them in the same order on all ranks.
class Context {
public:
  /// Works on `MPI_COMM_WORLD`.
  explicit Context(const ContextOptions& options = {});

  /// Works on a duplicate of `comm`. If MPI is not running, starts it and finalises it at exit.
  /// Any thread level will do: below `MPI_THREAD_MULTIPLE` only the calling thread uses MPI, and a
  /// call that communicates lasts until it has. If the program has started StarPU, its workers and
  /// GPUs are used, and left running between calls.
  explicit Context(MPI_Comm comm, const ContextOptions& options = {});

  [[nodiscard]] int rank() const;
  [[nodiscard]] int size() const;
  [[nodiscard]] Backend backend() const;   ///< never `automatic`
  [[nodiscard]] Executor executor() const; ///< never `automatic`
  [[nodiscard]] int cpu_workers() const;
  [[nodiscard]] std::string device_name() const;
  [[nodiscard]] Counters counters() const;

  /// About how many more bytes of fields the rank has room for: on its GPUs if each takes as many,
  /// or else its share of what the node has available.
  [[nodiscard]] std::int64_t free_bytes() const;

  [[nodiscard]] const Placement& placement() const;

  /// Those that operators choose from: the forced one, or all that are enabled and usable.
  [[nodiscard]] const std::vector<Policy>& policies() const;

  /// What `policy` needs and lacks here; empty if it is usable.
  [[nodiscard]] std::string why_unusable(Policy policy) const;

  /// Whether `peer` is in use between this rank and `rank`.
  [[nodiscard]] bool reaches(int rank) const;

  /// Puts all later calls in the order of a CUDA stream of the context's first GPU: each starts
  /// after what the stream holds, and what is put there afterwards sees its results. Graphs go onto
  /// the stream itself; a call whose work goes through StarPU waits for it.
  ///
  /// Null is the default stream, which the first use of the caller's GPU memory sets if no stream
  /// is set. On the CPU backend only null is taken. The stream must live until it is replaced or
  /// the context ends, and must not be capturing during a call. Not collective.
  void set_stream(CUstream_st* stream) const;

  /// Returns when all of this rank's work has ended, and throws what a codelet threw.
  void wait() const;

  /// Runs `step`, which must not communicate, on every rank. If it throws on any, the error of the
  /// lowest such rank is thrown on all, so that none is left waiting for the others.
  void collectively(const std::function<void()>& step) const;

  /// Throws `InvalidArgument` on all ranks unless all give the same `value`. `what` is a plural.
  void require_same(std::string_view what, const std::string& value) const;

private:
  friend struct detail::Internals;
  std::shared_ptr<detail::Engine> state_;
};

/// For a process that is about to end by a signal: removes the unfinished files of all writes,
/// which then never return. What they would have replaced stays whole. Call it from a thread of its
/// own, and not from the signal's handler.
void abandon_writes();

} // namespace halograph
