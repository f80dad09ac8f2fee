#include "fields/layout/add_ghosts.hpp"

namespace halograph::test {
namespace {

__global__ void rescale_kernel(MilcLinks<std::int16_t> links, double largest) {
  links.rescale(largest, blockIdx.x * blockDim.x + threadIdx.x, gridDim.x * blockDim.x);
}

__global__ void add_kernel(MilcLinks<std::int16_t> links, int extent, int n) {
  add_ghosts<float2>(links, static_cast<int>(threadIdx.x), extent, n);
}

} // namespace

void rescale_and_add_on_gpu(MilcLinks<std::int16_t> links, double largest, int extent, int n) {
  rescale_kernel<<<3, 64>>>(links, largest);
  links.set_largest(largest);
  add_kernel<<<1, extent * extent * extent>>>(links, extent, n);
}

} // namespace halograph::test
