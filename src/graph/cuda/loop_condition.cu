#include "graph/cuda/loop_condition.hpp"

namespace halograph::detail::cuda {
namespace {

__global__ void loop_test_kernel(const LoopTest test) {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
  cudaGraphSetConditional(test.handle, *static_cast<const std::int32_t*>(test.condition) != 0);
  *test.pulse = static_cast<std::uint32_t>(clock64());
}

} // namespace

void launch_loop_test(const LoopTest& test, CudaQueue& queue) {
  queue.launch(loop_test_kernel, {.starts_early = true}, test);
}

} // namespace halograph::detail::cuda
