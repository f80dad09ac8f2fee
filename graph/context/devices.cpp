// How a context comes to be: its ranks agree, take their seats, and open what they will use.

#include "graph/context/engine.hpp"
#include "graph/machine/gpus.hpp"
#include "graph/machine/placement.hpp"
#include "graph/starpu/trace.hpp"

#include <halograph/version.hpp>

#include <algorithm>

namespace halograph::detail {
namespace {

/// With the tuning options completed. Throws on all ranks if any has bad ones, or other ones.
ContextOptions agreed(ContextOptions options, const Communicator& communicator) {
  communicator.collectively([&] {
    require(options.cpu_workers >= 0, "cpu_workers must not be negative");
    require(options.gpus >= 0 &&
                std::max<std::int64_t>(options.gpus, std::ssize(options.gpu_ids)) <= max_gpus,
            "a rank drives from 1 to ", max_gpus, " GPUs");
    require(options.trace.empty() || !Runtime::finds_callers_starpu(),
            "trace: a StarPU of the program's is traced by its own settings");
    options.tuning = completed(options.tuning);
  });
  const TuningOptions& tuning = options.tuning;
  const auto one_of = [](auto value, const char* first, const char* second) {
    return std::array{"auto", first, second}.at(static_cast<std::size_t>(value));
  };
  communicator.require_same(
      "options for their context",
      concat("version ", version, "; backend ", one_of(options.backend, "cpu", "cuda"),
             "; executor ", one_of(options.executor, "tasks", "captured"), "; tuning ",
             tuning.measure == true ? "on" : "off", "; policy ",
             tuning.force ? to_string(*tuning.force) : "auto", "; enable ", names_of(tuning.enable),
             "; disable ", names_of(tuning.disable), "; trace ", options.trace.string(),
             Runtime::finds_callers_starpu() ? "; a StarPU of the program's" : ""));
  return options;
}

/// The GPUs that this rank may choose from; none if the context is to compute on CPUs.
std::vector<GpuAddress> usable_gpus(const Communicator& communicator,
                                    const ContextOptions& options) {
  const bool needed =
      options.backend == Backend::cuda || options.gpus > 1 || !options.gpu_ids.empty();
  VisibleGpus found = options.backend == Backend::cpu ? VisibleGpus() : find_gpus();
  communicator.collectively([&] {
    require(!needed || options.backend != Backend::cpu, "the cpu backend takes no GPUs");
    require(!needed || !found.visible.empty(), "the cuda backend has no GPU: ", found.why_none);
  });
  if (communicator.any(found.visible.empty())) {
    return {};
  }
  communicator.collectively([&] {
    if (const std::optional<Runtime::Workers> running = Runtime::running_workers()) {
      require(!running->gpus.empty(),
              !Runtime::finds_callers_starpu()
                  ? "StarPU has no CUDA worker; a context on the GPU must be made before any on "
                    "the CPU"
                  : "the program's StarPU has no CUDA worker; give it one, or ask for the cpu "
                    "backend");
      std::erase_if(found.visible,
                    [&](const GpuAddress& gpu) { return !running->gpus.contains(gpu.number); });
    }
  });
  return found.visible;
}

} // namespace

Engine::Engine(MPI_Comm comm, const ContextOptions& given)
    : watchdog_(given.timeout), communicator_(comm, watchdog_), traffic_(communicator_, watchdog_) {
  const ContextOptions options = agreed(given, communicator_);
  std::unique_ptr<Topology> topology;
  communicator_.collectively([&] { topology = std::make_unique<Topology>(); });
  const NodeShare share =
      find_node_share(communicator_, *topology, usable_gpus(communicator_, options), options);
  placement_ = share.placement;
  communicator_.require_same("numbers of GPUs", concat(gpu_count()));

  const bool on_gpu = gpu_count() > 0;
  require(on_gpu || options.executor != Executor::captured,
          "the captured executor needs the cuda backend");
  executor_ = options.executor;
  if (executor_ == Executor::automatic) {
    executor_ = on_gpu ? Executor::captured : Executor::tasks;
  }
  open_devices(options, *topology, share);
  policies_ =
      Policies(options.tuning,
               {.gpu = on_gpu, .cuda_aware_mpi = !communicator_.any(!mpi_takes_gpu_memory())});
  open_windows(share, options.tuning);
  const TuningKey platform{{"halograph", std::string(version)}, {"device", device_->name()}};
  const TuningKey network{
      {"executor", executor_ == Executor::tasks ? "tasks" : "captured"},
      {"MPI", mpi_version()},
      {"ranks", concat(communicator_.size())},
      {"ranks a node", concat(share.neighbours.size() + 1)},
      {"GPUs a rank", concat(gpu_count(), share.gpu_is_shared ? ", shared" : "")},
      {"workers", concat(runtime_->workers().cpus)},
      {"policies", names_of(policies_.enabled())}};
  tuner_ = std::make_unique<Tuner>(options.tuning, platform, network);
}

void Engine::open_devices(const ContextOptions& options, const Topology& topology,
                          const NodeShare& share) {
  if (!options.trace.empty()) {
    prepare_trace(options.trace, communicator_);
  }
  channel_ = Runtime::find_channel(communicator_);
  communicator_.collectively([&] {
    const Runtime::Workers workers{.cpus = options.cpu_workers > 0 ? options.cpu_workers
                                                                   : share.workers,
                                   .gpus = {placement_.gpus.begin(), placement_.gpus.end()}};
    // More workers than the rank's share has cores were asked for, so they get all it is bound to.
    const auto confinement =
        workers.cpus <= share.workers ? topology.confine_to(share.cores) : nullptr;
    runtime_ = Runtime::acquire(channel_, {workers, options.trace});
    if (workers.gpus.empty()) {
      device_ = open_host(topology.processor_name());
      return;
    }
    auto opened = open_gpus(placement_.gpus, watchdog_);
    gpus_ = opened.get();
    device_ = std::move(opened);
    if (!options.trace.empty() && executor_ == Executor::captured) {
      gpus_->time_stages(stages_file(options.trace, communicator_.rank()));
    }
  });
}

bool Engine::mpi_takes_gpu_memory() {
  void* probe = gpus_ != nullptr ? device_->allocate(1, Memory::device, 0) : nullptr;
  if (probe == nullptr) {
    return false;
  }
  const bool taken = mpi_is_cuda_aware(probe);
  device_->release(probe, 1, Memory::device);
  return taken;
}

void Engine::open_windows(const NodeShare& share, const TuningOptions& tuning) {
  // Processes on one GPU take turns of milliseconds, which a waiting kernel would use up. A rank
  // with several GPUs orders its waits by schedules, which know nothing of other ranks.
  const bool worthwhile = !communicator_.any(share.gpu_is_shared) || tuning.force == Policy::peer;
  const bool wanted = policies_.has_peer() && worthwhile && gpu_count() <= 1;
  windows_ = std::make_unique<IpcWindows>(communicator_, *device_,
                                          wanted ? share.neighbours : std::vector<int>());
  if (windows_->in_use()) {
    const std::shared_ptr<Engine> unowned(std::shared_ptr<Engine>(), this);
    token_ = Internals::make<Buffer>(
        std::make_shared<Storage>(unowned, 1, Memory::host, Storage::Kind::token));
  }
}

} // namespace halograph::detail
