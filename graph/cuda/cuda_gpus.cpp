#include "graph/cuda/cuda_gpus.hpp"

#include "graph/capture/captured_graphs.hpp"

#include <starpu.h>

#include <bit>
#include <cstring>

namespace halograph::detail {

std::unique_ptr<Gpus> open_gpus(const std::vector<int>& numbers, Watchdog& watchdog) {
  return std::make_unique<cuda::CudaGpus>(numbers, watchdog);
}

namespace cuda {
namespace {

std::vector<Gpu> open_all(const std::vector<int>& numbers) {
  std::vector<Gpu> gpus;
  std::ranges::transform(numbers, std::back_inserter(gpus), open_gpu);
  for (const Gpu& device : gpus) {
    for (const Gpu& other : gpus) {
      connect(device, other);
    }
  }
  return gpus;
}

} // namespace

CudaGpus::CudaGpus(const std::vector<int>& numbers, Watchdog& watchdog)
    : watchdog_(&watchdog), gpus_(open_all(numbers)), staged_mpi_(gpus_, watchdog) {
  const ScopedDevice current(numbers[0]);
  mark_ = make_event();
  void* flags = nullptr;
  check(cudaMallocHost(&flags, sizeof(WatchdogFlags)), "allocating memory");
  flags_.reset(new (flags) WatchdogFlags);
  synchronize();
  watchdog.listen_to(flags_.get());
}

CudaGpus::~CudaGpus() {
  // A thread that has no GPU yet keeps this one, and so makes no context elsewhere to free in.
  const ScopedDevice current(gpus_[0].number);
}

std::size_t CudaGpus::capacity(Memory memory) const {
  std::size_t bytes = 0;
  for (const Gpu& each : gpus_) {
    bytes += each.capacity;
  }
  return memory == Memory::device ? bytes : host_capacity();
}

std::size_t CudaGpus::free_bytes() const {
  std::size_t least = SIZE_MAX;
  for (const Gpu& each : gpus_) {
    const ScopedDevice current(each.number);
    std::size_t free = 0;
    std::size_t all = 0;
    check(cudaMemGetInfo(&free, &all), "asking for the free memory");
    least = std::min(least, free);
  }
  return least * gpus_.size();
}

void* CudaGpus::allocate(std::size_t bytes, Memory memory, int gpu) {
  const ScopedDevice current(gpu_at(gpu).number);
  void* address = nullptr;
  const cudaError_t status =
      memory == Memory::device ? cudaMalloc(&address, bytes) : cudaMallocHost(&address, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return nullptr;
  }
  check(status, "allocating memory");
  if (memory == Memory::host) {
    return std::memset(address, 0, bytes);
  }
  check(cudaMemsetAsync(address, 0, bytes, gpu_at(gpu).stream), "clearing memory");
  synchronize();
  return address;
}

void CudaGpus::release(void* address, std::size_t /*bytes*/, Memory memory) noexcept {
  const ScopedDevice current(gpus_[0].number);
  if (memory == Memory::device) {
    cudaFree(address);
  } else {
    cudaFreeHost(address);
  }
}

std::optional<SharedMemory> CudaGpus::share(std::size_t bytes) {
  // A smaller allocation would show the other process its neighbours too.
  constexpr std::size_t block = 2 << 20;
  const int number = gpus_[0].number;
  const ScopedDevice current(number);
  Mapping memory(static_cast<std::byte*>(allocate(std::max(bytes, block), Memory::device, 0)),
                 [number](std::byte* address) {
                   const ScopedDevice freeing(number);
                   cudaFree(address);
                 });
  cudaIpcMemHandle_t handle{};
  if (!memory || cudaIpcGetMemHandle(&handle, memory.get()) != cudaSuccess) {
    cudaGetLastError();
    return std::nullopt;
  }
  return SharedMemory{
      .memory = std::move(memory), .handle = std::bit_cast<IpcHandle>(handle), .name = {}};
}

Mapping CudaGpus::map(const IpcHandle& handle, std::size_t /*bytes*/) {
  const int number = gpus_[0].number;
  const ScopedDevice current(number);
  void* address = nullptr;
  if (cudaIpcOpenMemHandle(&address, std::bit_cast<cudaIpcMemHandle_t>(handle),
                           cudaIpcMemLazyEnablePeerAccess) != cudaSuccess) {
    cudaGetLastError();
    return nullptr;
  }
  return {static_cast<std::byte*>(address), [number](std::byte* mapped) {
            const ScopedDevice closing(number);
            cudaIpcCloseMemHandle(mapped);
          }};
}

void CudaGpus::copy(void* to, const void* from, std::size_t bytes) {
  run([&](CudaQueue& queue) { copy_async(queue, to, from, bytes); });
  synchronize();
}

void CudaGpus::copy_async(CudaQueue& queue, void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, queue.stream()), "copying");
}

void CudaGpus::synchronize() {
  for (const Gpu& each : gpus_) {
    const ScopedDevice current(each.number); // which says whose default stream is meant
    watchdog_->poll([&] { return is_done(cudaStreamQuery(each.stream)); },
                    [] { return "the GPU"; });
  }
}

void CudaGpus::check_streams() const {
  for (const Gpu& each : gpus_) {
    const ScopedDevice current(each.number);
    is_done(cudaStreamQuery(each.stream));
  }
}

Handshake CudaGpus::handshake(int gpu, unsigned to, unsigned from) const {
  const unsigned others = ((1U << count()) - 1) & ~(1U << gpu);
  Handshake handshake{.flags = {},
                      .self = gpu,
                      .to = to & others,
                      .from = from & others,
                      .wait_limit = watchdog_->wait_limit()};
  std::ranges::transform(gpus_, handshake.flags.begin(),
                         [](const Gpu& each) { return each.flags.get(); });
  return handshake;
}

std::optional<int> CudaGpus::holder(const void* address) const {
  const ScopedDevice current(gpus_[0].number);
  cudaPointerAttributes memory{};
  check(cudaPointerGetAttributes(&memory, address), "looking up a pointer");
  if (memory.type == cudaMemoryTypeManaged) {
    return gpus_[0].number;
  }
  return memory.type == cudaMemoryTypeDevice ? std::optional(memory.device) : std::nullopt;
}

void CudaGpus::use_stream(cudaStream_t stream) {
  Gpu& first = gpus_[0];
  if (stream == first.stream) {
    return;
  }
  const ScopedDevice current(first.number);
  if (cudaEventRecord(mark_.get(), stream) != cudaSuccess) { // which takes only its own GPU's
    throw InvalidArgument(concat("stream is not a stream of GPU ", first.number, ": ",
                                 cudaGetErrorString(cudaGetLastError())));
  }
  mark();
  check(cudaStreamWaitEvent(stream, mark_.get()), "joining streams");
  first.stream = stream;
}

void CudaGpus::fan_out() {
  if (count() > 1 && gpus_[0].stream != gpus_[0].own_stream.get()) {
    mark();
    for (const Gpu& other : std::span(gpus_).subspan(1)) {
      check(cudaStreamWaitEvent(other.stream, mark_.get()), "joining streams");
    }
  }
}

void CudaGpus::mark() {
  check(cudaEventRecord(mark_.get(), gpus_[0].stream), "recording an event");
}

void CudaGpus::deliver(const Messages& messages, const Communicator& communicator) {
  const ScopedDevice current(gpus_[0].number);
  mark();
  deliver_after_mark(messages, communicator);
  synchronize();
}

void CudaGpus::run(const Work& work) {
  const ScopedDevice current(gpus_[0].number);
  StreamQueue queue(gpus_[0].stream, gpus_[0].traits);
  work(queue);
}

void CudaGpus::run_in_task(int gpu, const Work& work) {
  StreamQueue queue(starpu_cuda_get_local_stream(), traits(gpu));
  work(queue);
}

void CudaGpus::hold_task() {
  mark();
  check(cudaStreamWaitEvent(starpu_cuda_get_local_stream(), mark_.get()), "joining streams");
}

std::unique_ptr<CapturedProgram> CudaGpus::captured(const HostSteps& host, const Dag& dag,
                                                    CaptureOptions options) {
  return std::make_unique<CapturedGraphs>(
      host, *this, dag, clock_ && options.timed ? NodeTimer(*clock_, dag) : NodeTimer(), options);
}

} // namespace cuda
} // namespace halograph::detail
