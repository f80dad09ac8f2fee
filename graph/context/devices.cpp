#include "graph/context/devices.hpp"

#include "graph/starpu/trace.hpp"

#include <algorithm>

namespace halograph::detail {
namespace {

/// The GPUs that this rank may choose from; none if the context is to compute on CPUs. If some rank
/// has a GPU all the same, `why_on_cpus` gets the reason.
std::vector<GpuAddress> usable_gpus(const Communicator& communicator, const ContextOptions& options,
                                    std::string& why_on_cpus) {
  const bool needed =
      options.backend == Backend::cuda || options.gpus > 1 || !options.gpu_ids.empty();
  VisibleGpus found = options.backend == Backend::cpu ? VisibleGpus{} : find_gpus();
  communicator.collectively([&] {
    require(!needed || options.backend != Backend::cpu, "the cpu backend takes no GPUs");
    require(!needed || !found.visible.empty(), "the cuda backend has no GPU: ", found.why_none);
  });
  const std::vector<std::size_t> counts = communicator.gather(found.visible.size());
  if (const auto lacking = std::ranges::find(counts, 0); lacking != counts.end()) {
    if (communicator.any(found.some_unfit || !found.visible.empty())) {
      const auto rank = static_cast<int>(lacking - counts.begin());
      why_on_cpus = (counts.size() > 1 ? concat("on rank ", rank, ", ") : "") +
                    communicator.broadcast(found.why_none, rank);
    }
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

Devices::Devices(const Communicator& communicator, const ContextOptions& options,
                 Watchdog& watchdog)
    : executor_(options.executor) {
  std::unique_ptr<Topology> topology;
  communicator.collectively([&] { topology = std::make_unique<Topology>(); });
  std::string why_on_cpus;
  share_ = find_node_share(communicator, *topology, usable_gpus(communicator, options, why_on_cpus),
                           options);
  share_.placement.why_on_cpus = why_on_cpus;
  const std::vector<int>& numbers = share_.placement.gpus;
  communicator.require_same("numbers of GPUs", concat(gpu_count()));
  require(!numbers.empty() || executor_ != Executor::captured,
          "the captured executor needs the cuda backend");
  if (executor_ == Executor::automatic) {
    executor_ = numbers.empty() ? Executor::tasks : Executor::captured;
  }
  if (!options.trace.empty()) {
    prepare_trace(options.trace, communicator);
  }
  channel_ = Runtime::find_channel(communicator);
  communicator.collectively([&] {
    const int cpus = options.cpu_workers > 0 ? options.cpu_workers : share_.workers;
    // More workers than the rank's share has cores were asked for, so they get all it is bound to.
    const auto confinement =
        topology->confine_to(cpus <= share_.workers ? share_.cores : topology->bound_cores());
    runtime_ = Runtime::acquire(
        channel_, {{cpus, {numbers.begin(), numbers.end()}}, options.trace, communicator.rank()});
    if (numbers.empty()) {
      device_ = open_host(topology->processor_name());
      return;
    }
    auto opened = open_gpus(numbers, watchdog);
    gpus_ = opened.get();
    device_ = std::move(opened);
    if (!options.trace.empty() && executor_ == Executor::captured) {
      gpus_->time_stages(stages_file(options.trace, communicator.rank()));
    }
  });
  if (!options.trace.empty() && channel_.comm == MPI_COMM_NULL) {
    align_traces(communicator);
  }
}

bool Devices::mpi_takes_gpu_memory() const {
  void* probe = gpus_ != nullptr ? device_->allocate(1, Memory::device, 0) : nullptr;
  if (probe == nullptr) {
    return false;
  }
  bool taken = false;
  // MPI sets itself up on whichever GPU is current.
  gpus_->run([&](CudaQueue& /*queue*/) { taken = running_mpi().is_cuda_aware(probe); });
  device_->release(probe, 1, Memory::device);
  return taken;
}

} // namespace halograph::detail
