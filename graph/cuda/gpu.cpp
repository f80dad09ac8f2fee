#include "graph/cuda/gpu.hpp"

namespace halograph::detail::cuda {

Gpu open_gpu(int number) {
  const ScopedDevice current(number);
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, number), "reading the GPU's properties");
  Gpu gpu{.number = number,
          .name = std::data(properties.name),
          .capacity = properties.totalGlobalMem,
          .traits = {.multiprocessors = properties.multiProcessorCount,
                     .l2_bytes = properties.l2CacheSize,
                     .shared_bytes = properties.sharedMemPerBlockOptin},
          .own_stream = make_stream(),
          .flags = nullptr};
  gpu.stream = gpu.own_stream.get();
  void* flags = nullptr;
  check(cudaMalloc(&flags, sizeof(Flags)), "allocating memory");
  gpu.flags.reset(static_cast<Flags*>(flags));
  check(cudaMemsetAsync(flags, 0, sizeof(Flags), gpu.stream), "clearing memory");
  return gpu;
}

void connect(const Gpu& gpu, const Gpu& other) {
  if (gpu.number == other.number) {
    return;
  }
  int atomics = 0;
  check(cudaDeviceGetP2PAttribute(&atomics, cudaDevP2PAttrNativeAtomicSupported, gpu.number,
                                  other.number),
        "asking how two GPUs are linked");
  require(atomics != 0, "one rank cannot drive the GPUs ", gpu.number, " and ", other.number,
          ", which NVLink does not join; start a rank for each");
  const ScopedDevice current(gpu.number);
  if (const cudaError_t status = cudaDeviceEnablePeerAccess(other.number, 0);
      status != cudaErrorPeerAccessAlreadyEnabled) {
    check(status, "linking two GPUs");
  }
  cudaGetLastError();
}

} // namespace halograph::detail::cuda
