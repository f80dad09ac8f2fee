#pragma once

// The kernels that steer graphs: signals and waits, the tests of loops, and transfers to other
// ranks.

#include "graph/machine/gpus.hpp"

#include <cuda_runtime_api.h>

#include <array>
#include <cstdint>

namespace halograph::detail::cuda {

/// In one GPU's memory: counts of the signals between it and each other GPU of the rank.
struct Flags {
  std::array<std::uint32_t, max_gpus> arrived;
  std::array<std::uint32_t, max_gpus> awaited;
  std::array<std::uint32_t, max_gpus> sent;
};

/// Signals to some GPUs, and then waits for some.
struct Handshake {
  std::array<Flags*, max_gpus> flags;
  int self;
  unsigned to; ///< a bit for each GPU
  unsigned from;
  WaitLimit wait_limit;
};

/// The kernel before a conditional node and at the end of its body.
struct LoopTest {
  cudaGraphConditionalHandle handle;
  const void* condition; ///< one 32-bit integer
  Handshake meeting;     ///< before and after the condition is read
  bool may_expire;       ///< whether the loop holds waits, after whose time-out it must end
};

void launch_handshake(const Handshake& handshake, CudaQueue& queue);
void launch_loop_test(const LoopTest& test, CudaQueue& queue);
void launch_ipc(const IpcTransfer& transfer, CudaQueue& queue);
void launch_relay(const RelayTransfer& transfer, CudaQueue& queue);
void launch_ring(const RingTransfer& transfer, CudaQueue& queue);

/// Sets a flag on the host to 1.
void launch_raise(std::uint32_t& flag, CudaQueue& queue);

} // namespace halograph::detail::cuda
