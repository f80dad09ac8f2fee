#pragma once

// The parts of a context. Code outside this folder asks for those that it needs, and sees no other.

#include <halograph/graph/codelet.hpp>

namespace halograph::detail {

class CallerMemory;
class Communicator;
class Gpus;
class IpcWindows;
class Policies;
class Relay;
class Runtime;
class Tuner;
class Watchdog;
struct Waiting;

/// For the calling thread's own collectives, and not for a program's.
const Communicator& communicator_of(const Context& context);

CallerMemory& caller_memory_of(const Context& context);
IpcWindows& ipc_windows_of(const Context& context);
const Policies& policies_of(const Context& context);
Runtime& runtime_of(const Context& context);
Tuner& tuner_of(const Context& context);
Watchdog& watchdog_of(const Context& context);

/// Null unless its graphs drive MPI.
Relay* relay_of(const Context& context);

/// Whether `rank` is on this one's node.
bool is_on_node(const Context& context, int rank);

/// With no guard.
Waiting waiting_in(const Context& context);

/// Both are null on the CPU backend. The traits are those of the rank's first GPU.
Gpus* gpus_of(const Context& context);
const GpuTraits* gpu_traits_of(const Context& context);

} // namespace halograph::detail
