#pragma once

#include "graph/context/allocator.hpp"
#include "graph/context/caller_memory.hpp"
#include "graph/context/devices.hpp"
#include "graph/context/work_queue.hpp"
#include "graph/executors/host_step.hpp"
#include "graph/transport/ipc_windows.hpp"
#include "graph/transport/policies.hpp"
#include "graph/transport/relay.hpp"
#include "graph/tuning/tuner.hpp"

namespace halograph::detail {

/// What a `Context` refers to. It only owns the parts, each of which may use those before it.
class Engine {
public:
  Engine(MPI_Comm comm, const ContextOptions& given);

  Watchdog watchdog;
  Communicator communicator; ///< for the calling thread's own collectives
  Communicator traffic;      ///< for programs, which a worker may be running
  bool workers_may_use_mpi;  ///< on all ranks
  ContextOptions options;    ///< as all ranks have agreed on them
  Devices devices;
  Policies policies;
  IpcWindows ipc_windows;
  std::optional<Relay> relay; ///< if graphs drive MPI
  Tuner tuner;
  Allocator allocator;
  WorkQueue queue;
  CallerMemory caller_memory;
  HostSteps host_steps;
  std::map<int, std::uint32_t> starpu_exchanges; ///< how many there have been with each rank

  /// Keeps a wait on a flag from holding up what another rank needs. A node that another rank waits
  /// for reads this, and a wait writes it, so it comes after all earlier such nodes. It has a
  /// byte for each GPU, with no contents, and is empty unless the context uses IPC or a relay.
  Buffer ordering_token;
};

const std::shared_ptr<Engine>& engine_of(const Context& context);

} // namespace halograph::detail
