#include "graph/capture/timestamp.hpp"
#include "graph/cuda/flags.hpp"

#include <cuda/atomic>

namespace halograph::detail::cuda {
namespace {

constexpr unsigned warp_size = 32;
constexpr unsigned ipc_warps = 4;
constexpr unsigned relay_threads = 256;

using Flag = ::cuda::atomic_ref<std::uint32_t, ::cuda::thread_scope_system>;

/// `Size` threads along x, which are a warp or a whole block, as the `Core` of the protocols.
template <unsigned Size>
struct GpuCore {
  __device__ static bool leads() { return threadIdx.x == 0; }

  __device__ static void sync() {
    if constexpr (Size == warp_size) {
      __syncwarp();
    } else {
      __syncthreads();
    }
  }

  /// Around the L1 cache, which knows nothing of the host's or other GPUs' writes.
  __device__ static void copy(std::byte* to, const std::byte* from, std::size_t bytes) {
    constexpr unsigned batch = Size == warp_size ? 8 : 4; // loads in flight
    const std::size_t count = bytes / sizeof(uint4);
    for (std::size_t first = threadIdx.x; first < count; first += batch * Size) {
      uint4 words[batch] = {};
#pragma unroll
      for (unsigned b = 0; b < batch; ++b) {
        if (const std::size_t i = first + b * Size; i < count) {
          words[b] = __ldcg(reinterpret_cast<const uint4*>(from) + i);
        }
      }
#pragma unroll
      for (unsigned b = 0; b < batch; ++b) {
        if (const std::size_t i = first + b * Size; i < count) {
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

using WarpCore = GpuCore<warp_size>;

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
  volatile WatchdogFlags& flags = *test.meeting.wait_limit.flags;
  // The flag is microseconds away, so it is read ahead. If it is stale, there is one more trip.
  const bool has_expired = threadIdx.x == 0 && test.may_expire && flags.expired != 0;
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
  shake(test.meeting);
  if (threadIdx.x == 0) {
    const bool goes_on = *static_cast<const volatile std::int32_t*>(test.condition) != 0;
    cudaGraphSetConditional(test.handle, goes_on && !has_expired);
    flags.pulse = static_cast<std::uint32_t>(clock64());
  }
  __syncwarp();
  shake(test.meeting);
}

/// What a receive waits for needs nothing more of this graph, so the next kernel may load its
/// links.
__device__ void follow_on(bool lets_start_early) {
#if __CUDA_ARCH__ >= 900
  if (lets_start_early) {
    cudaTriggerProgrammaticLaunchCompletion();
  }
  cudaGridDependencySynchronize();
#endif
}

__global__ void ipc_kernel(const __grid_constant__ IpcTransfer transfer) {
  follow_on(transfer.waiting.lets_start_early);
  move_chunk<WarpCore>(transfer, static_cast<int>(blockIdx.x * ipc_warps + threadIdx.y));
}

template <bool Sending>
__global__ void relay_kernel(const __grid_constant__ RelayTransfer transfer) {
  follow_on(transfer.waiting.lets_start_early);
  if constexpr (Sending) {
    relay_send<GpuCore<relay_threads>>(transfer, static_cast<int>(blockIdx.x));
  } else {
    relay_receive<GpuCore<relay_threads>>(transfer, static_cast<int>(blockIdx.x));
  }
}

// It lets nothing start early, since it runs long.
__global__ void ring_kernel(const __grid_constant__ RingTransfer transfer) {
  pass_through_ring<GpuCore<relay_threads>>(transfer, static_cast<int>(blockIdx.x));
}

__global__ void raise_kernel(std::uint32_t* flag) {
  follow_on(false);
  WarpCore::release(*flag, 1);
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

void launch_relay(const RelayTransfer& transfer, CudaQueue& queue) {
  queue.launch(transfer.sending ? relay_kernel<true> : relay_kernel<false>,
               {.grid = {static_cast<unsigned>(transfer.chunks.blocks), 1, 1},
                .block = {transfer.chunks.bytes > 0 ? relay_threads : warp_size, 1, 1},
                .starts_early = true},
               transfer);
}

void launch_ring(const RingTransfer& transfer, CudaQueue& queue) {
  queue.launch(ring_kernel, {.grid = {RingTransfer::blocks, 1, 1}, .block = {relay_threads, 1, 1}},
               transfer);
}

void launch_raise(std::uint32_t& flag, CudaQueue& queue) {
  queue.launch(raise_kernel, {.starts_early = true}, &flag);
}

} // namespace halograph::detail::cuda
