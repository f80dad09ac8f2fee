#include "graph/starpu/runtime.hpp"

#include "graph/starpu/start.hpp"

#include <starpu.h>
#include <starpu_mpi.h>

#include <algorithm>
#include <array>
#include <thread>
#include <utility>
#include <vector>

namespace halograph::detail {
namespace {

struct Registry {
  std::mutex mutex;
  std::unique_ptr<Runtime> runtime;
  std::vector<Runtime::Channel> channels; ///< their communicators live until StarPU-MPI stops
  int users = 0;
  bool has_started = false;
  std::int64_t serial = 0; ///< the highest that a context of this process has had
};

Registry& registry() {
  static auto* const instance = new Registry; // never destroyed: a static context may outlive it
  return *instance;
}

int& idle_rounds() {
  thread_local int rounds = 0;
  return rounds;
}

/// StarPU's workers spin. Under mpirun they share cores with the threads that they wait
/// for, and on a GPU most never have a task. So they sleep, ever longer, but for a small part of
/// their wait.
unsigned give_way(void* /*unused*/) {
  constexpr int busy_rounds = 500; // about a millisecond
  constexpr int shortest_us = 20;
  constexpr int longest_us = 500;
  idle_rounds() = std::min(idle_rounds() + 1, busy_rounds + longest_us);
  if (const int naps = idle_rounds() - busy_rounds; naps <= 0) {
    std::this_thread::yield();
  } else {
    std::this_thread::sleep_for(std::chrono::microseconds(std::max(naps, shortest_us)));
  }
  return 1;
}

/// StarPU-MPI starts to listen on a communicator only when no receive is pending on another.
void warm_up(MPI_Comm comm) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  std::array<int, 2> words{};
  std::array<starpu_data_handle_t, 2> handles{};
  for (std::size_t i = 0; i < 2; ++i) {
    starpu_variable_data_register(&handles[i], STARPU_MAIN_RAM,
                                  reinterpret_cast<uintptr_t>(&words[i]), sizeof(int));
  }
  starpu_mpi_isend_detached(handles[0], rank, 0, comm, nullptr, nullptr);
  starpu_mpi_recv(handles[1], rank, 0, comm, MPI_STATUS_IGNORE);
  std::ranges::for_each(handles, starpu_data_unregister);
}

} // namespace

bool Runtime::finds_callers_starpu() {
  const std::scoped_lock lock(registry().mutex);
  return registry().runtime ? registry().runtime->uses_callers_starpu()
                            : starpu_is_initialized() != 0;
}

Runtime::Channel Runtime::find_channel(const Communicator& communicator) {
  Registry& shared = registry();
  const auto lacks_starpu_mpi = [&] {
    const std::scoped_lock lock(shared.mutex);
    return shared.runtime ? shared.runtime->comm_ == MPI_COMM_NULL
                          : starpu_is_initialized() != 0 || !mpi_serves_all_threads();
  };
  if (communicator.any(lacks_starpu_mpi())) {
    return {};
  }
  Channel mine;
  {
    const std::scoped_lock lock(shared.mutex);
    for (const Channel& known : shared.channels) {
      mine = communicator.has_ranks_of(known.comm) ? known : mine;
    }
    mine.serial = ++shared.serial;
  }
  const std::vector<Channel> all = communicator.gather(mine);
  mine.serial = std::ranges::max(all, {}, &Channel::serial).serial;
  if (mine.id < 0 || std::ranges::count(all, mine.id, &Channel::id) < communicator.size()) {
    mine = {.comm = communicator.duplicate(), .id = mine.serial, .serial = mine.serial};
  }
  return mine;
}

std::shared_ptr<Runtime> Runtime::acquire(const Channel& channel, const Request& request) {
  Registry& shared = registry();
  const std::scoped_lock lock(shared.mutex);
  shared.serial = std::max(shared.serial, channel.serial);
  if (channel.id == channel.serial) {
    shared.channels.push_back(channel);
  }
  if (!shared.runtime) {
    shared.runtime = std::make_unique<Runtime>(channel.comm, request);
    shared.has_started = true;
  } else if (Watchdog::any_expired()) {
    throw Error("StarPU is unusable after another context's time-out");
  }
  shared.runtime->open(channel);
  ++shared.users;
  return {shared.runtime.get(), [&shared](Runtime* /*unused*/) {
            const std::scoped_lock release(shared.mutex);
            if (--shared.users == 0 && mpi_is_running()) {
              shared.runtime.reset();
            }
          }};
}

std::optional<Runtime::Workers> Runtime::running_workers() {
  const std::scoped_lock lock(registry().mutex);
  return starpu_is_initialized() != 0 ? std::optional(starpu_workers()) : std::nullopt;
}

bool Runtime::has_ever_started() {
  const std::scoped_lock lock(registry().mutex);
  return registry().has_started;
}

bool Runtime::has_several_contexts() {
  const std::scoped_lock lock(registry().mutex);
  return registry().users > 1;
}

Runtime::Runtime(MPI_Comm comm, const Request& request)
    : is_callers_(starpu_is_initialized() != 0), comm_(comm), tracing_(!request.trace.empty()) {
  if (uses_callers_starpu()) {
    join_starpu();
  } else {
    start_starpu(comm, request);
    idle_hook_ = starpu_idle_hook_register(give_way, nullptr);
    starpu_pause();
  }
  workers_ = starpu_workers();
  starpu_void_data_register(&ordering_handle_);
}

Runtime::~Runtime() {
  lift_pauses();
  starpu_data_unregister(ordering_handle_);
  if (uses_callers_starpu()) {
    starpu_shutdown(); // which stops it only if the program has asked for that already
    if (starpu_is_initialized() != 0) {
      restore_pauses();
    }
    return;
  }
  starpu_idle_hook_deregister(idle_hook_);
  if (comm_ == MPI_COMM_NULL) {
    starpu_shutdown();
    return;
  }
  starpu_mpi_shutdown_comm(comm_);
  for (Channel& channel : std::exchange(registry().channels, {})) {
    MPI_Comm_free(&channel.comm);
  }
}

void Runtime::open(const Channel& channel) {
  if (channel.comm != MPI_COMM_NULL && open_channels_.insert(channel.id).second) {
    const Awake awake(*this);
    starpu_mpi_comm_register(channel.comm);
    warm_up(channel.comm);
  }
}

void Runtime::lift_pauses() {
  for (; starpu_is_paused() != 0; ++lifted_pauses_) {
    starpu_resume();
  }
}

void Runtime::restore_pauses() {
  for (; lifted_pauses_ > 0; --lifted_pauses_) {
    starpu_pause();
  }
}

void Runtime::set_tracing(bool on) {
  tracing_ = on;
  (on ? starpu_fxt_start_profiling : starpu_fxt_stop_profiling)();
}

unsigned Runtime::worker(int gpu, StreamRole role) {
  std::array<int, STARPU_NMAXWORKERS> workers; // NOLINT(*-member-init): StarPU fills it
  const int count = starpu_worker_get_stream_workerids(static_cast<unsigned>(gpu), workers.data(),
                                                       STARPU_CUDA_WORKER);
  if (count <= 0) {
    throw Error(concat("StarPU has no worker for GPU ", gpu));
  }
  return static_cast<unsigned>(workers[static_cast<int>(role) % count]);
}

int Runtime::memory_node(int gpu) {
  return static_cast<int>(starpu_worker_get_memory_node(worker(gpu, StreamRole::compute)));
}

void Runtime::note_work() {
  idle_rounds() = 0;
}

Runtime::Awake::Awake(Runtime& runtime) : runtime_(&runtime) {
  const std::scoped_lock lock(runtime_->mutex_);
  if (runtime_->awake_++ == 0) {
    runtime_->lift_pauses();
  }
}

Runtime::Awake::~Awake() {
  const std::scoped_lock lock(runtime_->mutex_);
  if (--runtime_->awake_ == 0) {
    runtime_->restore_pauses();
  }
}

} // namespace halograph::detail
