#include "graph/runtime.hpp"

#include "graph/calibration_folder.hpp"
#include "graph/environment.hpp"

#include <starpu.h>
#include <starpu_mpi.h>

#include <algorithm>
#include <array>
#include <system_error>
#include <thread>

namespace halograph::detail {
namespace {

struct Registry {
  std::mutex mutex;
  std::unique_ptr<Runtime> runtime;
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

/// StarPU's workers spin. Under mpirun they share cores with the threads that they wait for, and on
/// a GPU most never have a task. So they sleep, ever longer, but for a small part of their wait.
unsigned give_way(void* /*unused*/) {
  constexpr int patience = 500; // about a millisecond
  constexpr int shortest_us = 20;
  constexpr int longest_us = 500;
  idle_rounds() = std::min(idle_rounds() + 1, patience + longest_us);
  if (const int naps = idle_rounds() - patience; naps <= 0) {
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

Runtime::Channel Runtime::find_channel(const Communicator& communicator) {
  Registry& shared = registry();
  Channel mine;
  {
    const std::scoped_lock lock(shared.mutex);
    for (const Channel& known :
         shared.runtime ? shared.runtime->channels_ : std::vector<Channel>()) {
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

std::shared_ptr<Runtime> Runtime::acquire(const Channel& channel, const Workers& workers,
                                          const std::filesystem::path& trace) {
  Registry& shared = registry();
  const std::scoped_lock lock(shared.mutex);
  shared.serial = std::max(shared.serial, channel.serial);
  if (shared.runtime) {
    shared.runtime->adopt(channel);
  } else {
    shared.runtime = std::make_unique<Runtime>(channel, workers, trace);
    shared.has_started = true;
  }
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
  return registry().runtime ? std::optional(registry().runtime->workers()) : std::nullopt;
}

bool Runtime::has_ever_started() {
  const std::scoped_lock lock(registry().mutex);
  return registry().has_started;
}

Runtime::Runtime(const Channel& channel, Workers workers, const std::filesystem::path& trace)
    : workers_(std::move(workers)), tracing_(!trace.empty()), channels_{channel} {
  require(starpu_is_initialized() == 0, "StarPU is already running; halograph must start it");
  const CalibrationFolder calibration(workers_.gpus.empty() ? "cpu" : "cuda");
  EnvironmentDefaults defaults;
  defaults.set("STARPU_HOME", calibration.path());
  defaults.set("STARPU_PERF_MODEL_DIR", calibration.path());
  defaults.set("STARPU_SILENT", "1");
  defaults.set("STARPU_FXT_TRACE", "0");
  if (tracing_) {
    defaults.force("STARPU_FXT_TRACE", "1");
    defaults.force("STARPU_FXT_PREFIX", std::filesystem::absolute(trace));
    defaults.force("STARPU_FXT_SUFFIX", trace_name);
  }
  defaults.set("STARPU_NWORKER_PER_CUDA", "3");
  defaults.set("STARPU_MPI_CACHE", "0");
  // The threads stay where this one is bound. StarPU would pin all ranks' to the same cores.
  defaults.set("STARPU_WORKERS_NOBIND", "1");
  defaults.set("STARPU_MPI_NOBIND", "1");

  starpu_conf conf{};
  starpu_conf_init(&conf);
  starpu_conf_noworker(&conf);
  conf.precedence_over_environment_variables = 1;
  conf.catch_signals = 0;
  conf.ncpus = std::min(workers_.cpus, STARPU_MAXCPUS);
  for (const int gpu : workers_.gpus) {
    require(gpu < STARPU_MAXCUDADEVS, "this StarPU was built for GPUs with numbers below ",
            STARPU_MAXCUDADEVS, ", so hide others than GPU ", gpu, " with CUDA_VISIBLE_DEVICES");
    conf.use_explicit_workers_cuda_gpuid = 1;
    conf.workers_cuda_gpuid[conf.ncuda++] = static_cast<unsigned>(gpu);
  }
  if (const int status = starpu_mpi_init_conf(nullptr, nullptr, 0, channel.comm, &conf);
      status != 0) {
    throw Error("StarPU did not start: " + std::generic_category().message(-status));
  }
  workers_.cpus = static_cast<int>(starpu_cpu_worker_get_count());
  idle_hook_ = starpu_idle_hook_register(give_way, nullptr);
  starpu_void_data_register(&turn_);
  warm_up(channel.comm);
  starpu_pause();
}

Runtime::~Runtime() {
  starpu_resume();
  starpu_data_unregister(turn_);
  starpu_idle_hook_deregister(idle_hook_);
  starpu_mpi_shutdown_comm(channels_.front().comm);
  for (Channel& channel : channels_) {
    MPI_Comm_free(&channel.comm);
  }
}

void Runtime::adopt(const Channel& channel) {
  if (Watchdog::any_expired()) {
    throw Error("StarPU is unusable after another context's time-out");
  }
  if (channel.id == channel.serial) {
    const Awake awake(*this);
    channels_.push_back(channel);
    starpu_mpi_comm_register(channel.comm);
    warm_up(channel.comm);
  }
}

void Runtime::set_tracing(bool on) {
  tracing_ = on;
  (on ? starpu_fxt_start_profiling : starpu_fxt_stop_profiling)();
}

unsigned Runtime::worker(int gpu, Duty duty) {
  std::array<int, STARPU_NMAXWORKERS> workers; // NOLINT(*-member-init): StarPU fills it
  const int count = starpu_worker_get_stream_workerids(static_cast<unsigned>(gpu), workers.data(),
                                                       STARPU_CUDA_WORKER);
  if (count <= 0) {
    throw Error(concat("StarPU has no worker for GPU ", gpu));
  }
  return static_cast<unsigned>(workers[static_cast<int>(duty) % count]);
}

int Runtime::memory_node(int gpu) {
  return static_cast<int>(starpu_worker_get_memory_node(worker(gpu, Duty::compute)));
}

void Runtime::note_work() {
  idle_rounds() = 0;
}

Runtime::Awake::Awake(Runtime& runtime) : runtime_(&runtime) {
  const std::scoped_lock lock(runtime_->mutex_);
  if (runtime_->awake_++ == 0) {
    starpu_resume();
  }
}

Runtime::Awake::~Awake() {
  const std::scoped_lock lock(runtime_->mutex_);
  if (--runtime_->awake_ == 0) {
    starpu_pause();
  }
}

} // namespace halograph::detail
