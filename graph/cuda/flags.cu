#include "graph/capture/timestamp.hpp"
#include "graph/cuda/flags.hpp"

#include <cuda/atomic>

namespace halograph::detail::cuda {
namespace {

constexpr unsigned warp_size = 32;
constexpr unsigned ipc_warps = 4;

using Flag = ::cuda::atomic_ref<std::uint32_t, ::cuda::thread_scope_system>;

/// A warp, for signals.hpp and ipc_protocol.hpp.
struct WarpCore {
  __device__ static bool leads() { return threadIdx.x == 0; }
  __device__ static void sync() { __syncwarp(); }

  /// Around the L1 cache, which knows nothing of other GPUs' writes.
  __device__ static void copy(std::byte* to, const std::byte* from, std::size_t bytes) {
    constexpr unsigned batch = 8; // loads in flight
    const std::size_t count = bytes / sizeof(uint4);
    for (std::size_t first = threadIdx.x; first < count; first += batch * warp_size) {
      uint4 words[batch] = {};
#pragma unroll
      for (unsigned b = 0; b < batch; ++b) {
        if (const std::size_t i = first + b * warp_size; i < count) {
          words[b] = __ldcg(reinterpret_cast<const uint4*>(from) + i);
        }
      }
#pragma unroll
      for (unsigned b = 0; b < batch; ++b) {
        if (const std::size_t i = first + b * warp_size; i < count) {
          reinterpret_cast<uint4*>(to)[i] = words[b];
        }
      }
    }
  }

  __device__ static void release(std::uint32_t& flag, std::uint32_t count) {
    Flag(flag).store(count, ::cuda::memory_order_release);
  }

  __device__ static std::uint32_t acquire(std::uint32_t& flag) {
    return Flag(flag).load(::cuda::memory_order_acquire);
  }

  __device__ static std::uint64_t nanoseconds() { return gpu_nanoseconds(); }

  __device__ static void relax(std::uint64_t waited) {
    if (waited > 20'000) {
      __nanosleep(500);
    }
  }
};

/// For one warp, with a thread for each GPU.
__device__ void shake(const Handshake& handshake) {
  const auto other = static_cast<int>(threadIdx.x);
  Flags& mine = *handshake.flags[handshake.self];
  if ((handshake.to >> other & 1U) != 0) {
    send_signal<WarpCore>(handshake.flags[other]->arrived[handshake.self], mine.sent[other]);
  }
  __syncwarp();
  if ((handshake.from >> other & 1U) != 0) {
    await_signal<WarpCore>(mine.arrived[other], mine.awaited[other], awaited_gpu(other),
                           handshake.wait_limit);
  }
  __syncwarp();
}

// It lets nothing start early: a kernel that filled the GPU could hold up the awaited signal.
__global__ void handshake_kernel(const __grid_constant__ Handshake handshake) {
  shake(handshake);
}

__global__ void loop_test_kernel(const __grid_constant__ LoopTest test) {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
  shake(test.meeting);
  if (threadIdx.x == 0) {
    volatile WatchdogFlags& flags = *test.meeting.wait_limit.flags;
    const bool goes_on = *static_cast<const volatile std::int32_t*>(test.condition) != 0;
    cudaGraphSetConditional(test.handle, goes_on && !(test.may_expire && flags.expired != 0));
    flags.pulse = static_cast<std::uint32_t>(clock64());
  }
  __syncwarp();
  shake(test.meeting);
}

// What a receive waits for needs nothing more of this GPU, so the next kernel may load its links.
__global__ void ipc_kernel(const __grid_constant__ IpcTransfer transfer) {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
#endif
  move_chunk<WarpCore>(transfer, static_cast<int>(blockIdx.x * ipc_warps + threadIdx.y));
}

} // namespace

void launch_handshake(const Handshake& handshake, CudaQueue& queue) {
  queue.launch(handshake_kernel, {.block = {warp_size, 1, 1}}, handshake);
}

void launch_loop_test(const LoopTest& test, CudaQueue& queue) {
  queue.launch(loop_test_kernel, {.block = {warp_size, 1, 1}, .starts_early = true}, test);
}

void launch_ipc(const IpcTransfer& transfer, CudaQueue& queue) {
  static_assert(IpcLane::chunks % ipc_warps == 0);
  queue.launch(ipc_kernel,
               {.grid = {static_cast<unsigned>(transfer.items) / ipc_warps, 1, 1},
                .block = {warp_size, ipc_warps, 1},
                .starts_early = true},
               transfer);
}

} // namespace halograph::detail::cuda
