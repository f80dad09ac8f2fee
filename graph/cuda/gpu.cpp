#include "graph/cuda/gpu.hpp"

namespace halograph::detail::cuda {

Card open_card(int number) {
  const ScopedDevice current(number);
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, number), "reading the GPU's properties");
  Card card{.number = number,
            .name = std::data(properties.name),
            .capacity = properties.totalGlobalMem,
            .traits = {.multiprocessors = properties.multiProcessorCount,
                       .l2_bytes = properties.l2CacheSize,
                       .shared_bytes = properties.sharedMemPerBlockOptin},
            .own_stream = make_stream(),
            .flags = nullptr};
  card.stream = card.own_stream.get();
  void* flags = nullptr;
  check(cudaMalloc(&flags, sizeof(Flags)), "allocating memory");
  card.flags.reset(static_cast<Flags*>(flags));
  check(cudaMemsetAsync(flags, 0, sizeof(Flags), card.stream), "clearing memory");
  return card;
}

void connect(const Card& card, const Card& other) {
  if (card.number == other.number) {
    return;
  }
  int atomics = 0;
  check(cudaDeviceGetP2PAttribute(&atomics, cudaDevP2PAttrNativeAtomicSupported, card.number,
                                  other.number),
        "asking how two GPUs are linked");
  require(atomics != 0, "one rank cannot drive the GPUs ", card.number, " and ", other.number,
          ", which NVLink does not join; start a rank for each");
  const ScopedDevice current(card.number);
  if (const cudaError_t status = cudaDeviceEnablePeerAccess(other.number, 0);
      status != cudaErrorPeerAccessAlreadyEnabled) {
    check(status, "linking two GPUs");
  }
  cudaGetLastError();
}

} // namespace halograph::detail::cuda
