#include "graph/context/engine.hpp"

#include "graph/util/environment.hpp"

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

/// The other ranks of the node with which `peer` is to be used.
std::vector<int> ipc_candidates(const Engine& engine) {
  // Processes on one GPU take turns of milliseconds, which a waiting kernel would use up.
  const NodeShare& share = engine.devices.share();
  const bool worthwhile =
      !engine.communicator.any(share.gpu_is_shared) || engine.options.tuning.force == Policy::peer;
  const bool wanted = engine.policies.has_peer() && worthwhile;
  // Flags need atomics. Of a link that CUDA cannot be asked about, the user has the word.
  const bool vouched_for = is_asked_for(engine.options.tuning, Policy::peer);
  return wanted ? share.linked(vouched_for ? GpuLink::hidden : GpuLink::atomic)
                : std::vector<int>();
}

std::optional<Relay> relay_for(Engine& engine) {
  // Under this variable a launch lasts as long as its graph, which would wait for the same thread.
  const std::string blocking = environment("CUDA_LAUNCH_BLOCKING");
  const TuningOptions& tuning = engine.options.tuning;
  const bool asks_for_mpi = tuning.force || !tuning.enable.empty() || !tuning.disable.empty();
  const bool unfit = engine.devices.executor() != Executor::captured ||
                     (!blocking.empty() && blocking != "0") ||
                     (engine.devices.share().gpu_is_shared && !asks_for_mpi); // as for `peer`
  if (engine.communicator.any(unfit)) {
    return std::nullopt;
  }
  return std::make_optional<Relay>(engine.communicator, engine.watchdog);
}

Policies::Platform platform_of(const Devices& devices, const Communicator& communicator) {
  Policies::Platform platform{.gpu = devices.gpus() != nullptr,
                              .cuda_aware_mpi = !communicator.any(!devices.mpi_takes_gpu_memory())};
  if (platform.cuda_aware_mpi) {
    const std::vector<int>& neighbours = devices.share().neighbours;
    const IpcWindows trial(communicator, devices.device(), neighbours);
    platform.ipc_fails = communicator.any(
        !std::ranges::all_of(neighbours, [&](int rank) { return trial.reach(rank); }));
  }
  return platform;
}

/// What a tuned choice of halo policy depends on.
TuningKey network_key(const Engine& engine) {
  const Devices& devices = engine.devices;
  return {
      {"executor", devices.executor() == Executor::tasks ? "tasks" : "captured"},
      {"MPI", concat(mpi_version(), engine.relay ? ", from graphs" : "",
                     engine.workers_may_use_mpi ? "" : ", one thread")},
      {"ranks", concat(engine.communicator.size())},
      {"ranks a node", concat(devices.share().neighbours.size() + 1)},
      {"GPUs a rank", concat(devices.gpu_count(), devices.share().gpu_is_shared ? ", shared" : "")},
      {"workers", concat(devices.runtime().workers().cpus)},
      {"policies", names_of(engine.policies.enabled())}};
}

} // namespace

Engine::Engine(MPI_Comm comm, const ContextOptions& given)
    : watchdog(given.timeout), communicator(comm, watchdog), traffic(communicator, watchdog),
      workers_may_use_mpi(!communicator.any(!mpi_serves_all_threads())),
      options(agreed(given, communicator)), devices(communicator, options, watchdog),
      policies(options.tuning, platform_of(devices, communicator)),
      ipc_windows(communicator, devices.device(), ipc_candidates(*this)), relay(relay_for(*this)),
      tuner(options.tuning,
            {{"halograph", std::string(version)}, {"device", devices.device().name()}},
            network_key(*this)),
      allocator(devices, watchdog), queue(devices, watchdog), caller_memory(devices, queue),
      host_steps(devices.device(), devices.gpus(), traffic, watchdog, queue),
      ordering_token(ipc_windows.in_use() || relay ? make_ordering_token(*this) : Buffer()) {}

} // namespace halograph::detail
