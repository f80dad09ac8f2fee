#include "gamma5.hpp"

namespace {

/// A block is a site, and a thread one of its real numbers.
__global__ void gamma5_kernel(const Gamma5 g) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  g.out[i] = static_cast<int>(threadIdx.x) < g.n ? g.in[i] : -g.in[i];
}

} // namespace

void launch(const Gamma5& gamma5, halograph::CudaQueue& queue) {
  queue.launch(gamma5_kernel,
               {.grid = {static_cast<unsigned>(gamma5.sites), 1, 1},
                .block = {2 * static_cast<unsigned>(gamma5.n), 1, 1}},
               gamma5);
}
