#include "graph/cuda/cuda_gpu.hpp"

#include "graph/cuda/captured_graphs.hpp"

#include <starpu.h>

#include <cstring>

namespace halograph::detail {

GpuCensus count_gpus() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) {
    return {.count = count, .why_none = "CUDA found no device"};
  }
  cudaGetLastError();
  int driver = 0;
  cudaDriverGetVersion(&driver);
  return {.count = 0,
          .why_none = driver == 0 ? "no NVIDIA driver is installed" : cudaGetErrorString(status)};
}

std::unique_ptr<Gpu> open_gpu(int number, Watchdog& watchdog) {
  return std::make_unique<cuda::CudaGpu>(number, watchdog);
}

namespace cuda {

CudaGpu::CudaGpu(int number, Watchdog& watchdog) : number_(number), watchdog_(&watchdog) {
  const ScopedDevice current(number_);
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, number_), "reading the GPU's properties");
  name_ = properties.name;
  capacity_ = properties.totalGlobalMem;
  traits_ = {.multiprocessors = properties.multiProcessorCount, .l2_bytes = properties.l2CacheSize};
  stream_ = make_stream();
  mark_ = make_event();
  void* pulse = nullptr;
  check(cudaMallocHost(&pulse, sizeof(std::uint32_t)), "allocating memory");
  pulse_.reset(static_cast<std::uint32_t*>(pulse));
  *pulse_ = 0;
  watchdog.listen_to(pulse_.get());
}

std::size_t CudaGpu::capacity(Memory memory) const {
  return memory == Memory::device ? capacity_ : host_capacity();
}

void* CudaGpu::allocate(std::size_t bytes, Memory memory) {
  const ScopedDevice current(number_);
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
  check(cudaMemsetAsync(address, 0, bytes, stream()), "clearing memory");
  synchronize();
  return address;
}

void CudaGpu::release(void* address, std::size_t /*bytes*/, Memory memory) noexcept {
  const ScopedDevice current(number_);
  if (memory == Memory::device) {
    cudaFree(address);
  } else {
    cudaFreeHost(address);
  }
}

void CudaGpu::copy(void* to, const void* from, std::size_t bytes) {
  run([&](CudaQueue& queue) { copy_async(queue, to, from, bytes); });
  synchronize();
}

void CudaGpu::copy_async(CudaQueue& queue, void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, queue.stream()), "copying");
}

void CudaGpu::synchronize() {
  watchdog_->poll([&] { return is_done(cudaStreamQuery(stream())); }, [] { return "the GPU"; });
}

void CudaGpu::mark() {
  check(cudaEventRecord(mark_.get(), stream()), "recording an event");
}

void CudaGpu::wait_for_mark() {
  watchdog_->poll([&] { return is_done(cudaEventQuery(mark_.get())); }, [] { return "the GPU"; });
}

void CudaGpu::run(const Work& work) {
  const ScopedDevice current(number_);
  StreamQueue queue(stream(), traits_);
  work(queue);
}

void CudaGpu::run_in_task(const Work& work) {
  StreamQueue queue(starpu_cuda_get_local_stream(), traits_);
  work(queue);
}

void CudaGpu::hold_task() {
  mark();
  check(cudaStreamWaitEvent(starpu_cuda_get_local_stream(), mark_.get()), "joining streams");
}

std::unique_ptr<CapturedProgram> CudaGpu::captured(Engine& engine, const Dag& dag) {
  return std::make_unique<CapturedGraphs>(engine, *this, dag);
}

} // namespace cuda
} // namespace halograph::detail
