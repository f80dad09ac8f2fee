#include "codelets/timing/read_probe.hpp"

namespace halograph::detail {
namespace {

constexpr unsigned threads = 512;
constexpr unsigned loads = probe_block / sizeof(uint4) / threads;

__global__ void __launch_bounds__(threads) read_kernel(const ReadProbe probe) {
  const uint4* mine = static_cast<const uint4*>(probe.data) +
                      std::size_t{blockIdx.x} * loads * threads + threadIdx.x;
  unsigned digest = 0;
#pragma unroll
  for (unsigned i = 0; i < loads; ++i) {
    const uint4 value = __ldcs(mine + i * threads);
    digest ^= value.x ^ value.y ^ value.z ^ value.w;
  }
  if (digest == 1) {
    atomicOr(probe.sink, digest);
  }
}

} // namespace

void launch_read_probe(const ReadProbe& probe, CudaQueue& queue) {
  queue.launch(
      read_kernel,
      {.grid = {static_cast<unsigned>(probe.bytes / probe_block), 1, 1}, .block = {threads, 1, 1}},
      probe);
}

} // namespace halograph::detail
