#pragma once

#include <halograph/graph/codelet.hpp>

#include <cuda_runtime_api.h>

#include <cstdint>

namespace halograph::detail::cuda {

/// The kernel before a conditional node and at the end of its body.
struct LoopTest {
  cudaGraphConditionalHandle handle;
  const void* condition; ///< one 32-bit integer
  std::uint32_t* pulse;  ///< gets a new value
};

void launch_loop_test(const LoopTest& test, CudaQueue& queue);

} // namespace halograph::detail::cuda
