#include "support/affine.hpp"

namespace halograph::test {
namespace {

__global__ void affine_kernel(const Affine affine) {
  for (std::int64_t i = threadIdx.x; i < affine.count; i += blockDim.x) {
    affine.out[i] = affine.factor * affine.in[i] + affine.offset;
  }
}

} // namespace

void launch_affine(const Affine& affine, CudaQueue& queue, bool on_stream) {
  if (on_stream) {
    affine_kernel<<<1, 32, 0, queue.stream()>>>(affine);
  } else {
    queue.launch(affine_kernel, {.block = {32, 1, 1}}, affine);
  }
}

} // namespace halograph::test
