#include "graph/engine.hpp"

#include "graph/gpu.hpp"
#include "graph/placement.hpp"

#include <algorithm>

namespace halograph::detail {
namespace {

/// This rank's GPU, or none if the context is to compute on CPUs.
std::optional<int> choose_gpu(const Communicator& communicator, Backend backend, int node_rank) {
  if (backend == Backend::cpu) {
    return std::nullopt;
  }
  const GpuCensus gpus = count_gpus();
  communicator.collectively([&] {
    require(backend != Backend::cuda || gpus.count > 0,
            "the cuda backend has no GPU: ", gpus.why_none);
  });
  if (std::ranges::min(communicator.gather(gpus.count)) == 0) {
    return std::nullopt;
  }
  return node_rank % gpus.count;
}

} // namespace

Engine::Engine(MPI_Comm comm, const ContextOptions& options)
    : watchdog_(options.timeout), communicator_(comm, watchdog_) {
  const Placement placement = find_placement(communicator_);
  const auto gpu = choose_gpu(communicator_, options.backend, placement.node_rank);
  require(gpu || options.executor != Executor::captured,
          "the captured executor needs the cuda backend");
  executor_ = gpu && options.executor != Executor::tasks ? Executor::captured : Executor::tasks;

  starpu_comm_ = communicator_.duplicate();
  communicator_.collectively([&] {
    const int cpus = options.cpu_workers > 0 ? options.cpu_workers : placement.cores;
    runtime_ = Runtime::acquire(starpu_comm_, {.cpus = cpus, .gpu = gpu});
    if (!gpu) {
      device_ = open_host(placement.processor);
      return;
    }
    const auto driven = runtime_->workers().gpu;
    if (!driven) {
      throw InvalidArgument("StarPU has no CUDA worker; a context on the GPU must be made before "
                            "any on the CPU");
    }
    auto opened = open_gpu(*driven, watchdog_);
    gpu_ = opened.get();
    device_ = std::move(opened);
  });
}

Counters Engine::counters() const {
  Counters all = memory_;
  all.tasks = tally_.tasks;
  all.captures = tally_.captures;
  all.graph_launches = tally_.graph_launches;
  return all;
}

std::int64_t& Engine::bytes_held(Memory memory) {
  return gpu_ != nullptr && memory == Memory::host ? memory_.host_bytes : memory_.device_bytes;
}

void* Engine::allocate(std::size_t bytes, Memory memory) {
  watchdog_.check();
  std::int64_t& held = bytes_held(memory);
  const char* owner = gpu_ != nullptr && memory == Memory::device ? "GPU" : "host";
  // Linux would grant such a request and kill the process when it is used.
  const std::size_t capacity = device_->capacity(memory);
  require(bytes <= capacity - static_cast<std::size_t>(held), "too large: ", bytes,
          " bytes are needed on top of ", held, ", and the ", owner, " has ", capacity, " in all");
  void* address = device_->allocate(bytes, memory);
  if (address == nullptr) {
    throw OutOfMemory(concat("the ", owner, " has no room for ", bytes, " more bytes"));
  }
  held += static_cast<std::int64_t>(bytes);
  ++memory_.allocations;
  memory_.peak_device_bytes = std::max(memory_.peak_device_bytes, memory_.device_bytes);
  return address;
}

void Engine::release(void* address, std::size_t bytes, Memory memory) noexcept {
  device_->release(address, bytes, memory);
  bytes_held(memory) -= static_cast<std::int64_t>(bytes);
}

void Engine::enter(Lane lane) {
  watchdog_.check();
  if (lane_ == lane) {
    return;
  }
  settle();
  lane_ = lane;
  if (lane != Lane::stream) {
    awake_.emplace(*runtime_);
  }
}

void Engine::settle() {
  watchdog_.check();
  if (lane_ == Lane::stream) {
    device_->synchronize();
  } else if (lane_ != Lane::idle) {
    tracker_.wait(watchdog_);
  }
  awake_.reset();
  lane_ = Lane::idle;
}

void Engine::wait() {
  settle();
  tracker_.rethrow();
}

void Engine::catch_up() {
  tracker_.wait(watchdog_);
  tracker_.rethrow();
}

bool Engine::drain() noexcept {
  try {
    settle();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

} // namespace halograph::detail
