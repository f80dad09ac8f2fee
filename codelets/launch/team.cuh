#pragma once

#include "codelets/launch/team.hpp"

namespace halograph::detail {

/// Waits for the preceding kernel, and lets the next one start. See `KernelLaunch::starts_early`.
inline __device__ void take_over() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

/// The same for a kernel so short that the next one needs more notice to load its links.
inline __device__ void take_over_briefly() {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
#endif
}

template <class Stored>
struct GpuThread;

/// The GPU's team; `Solo` documents the members.
struct Warp {
  static constexpr int size = 32;
  static constexpr bool one_source = false;

  template <class Stored>
  using Thread = GpuThread<Stored>;

  template <class Function>
  __device__ static void for_each(int count, Function function) {
    for (int i = static_cast<int>(threadIdx.x); i < count; i += size) {
      function(i);
    }
  }

  __device__ static bool leads() { return threadIdx.x == 0; }

  __device__ static void take_over() { take_over_briefly(); }

  __device__ static void sync() { __syncwarp(); }

  template <class Real>
  __device__ static Real sum(Real value) {
    return butterfly(value, [](Real a, Real b) { return a + b; });
  }

  __device__ static double max(double value) {
    return butterfly(value, [](double a, double b) { return max_magnitude(a, b); });
  }

  /// Magnitudes are in the order of their bits, with NaNs last.
  __device__ static float max(float magnitude) {
    return __uint_as_float(__reduce_max_sync(~0U, __float_as_uint(magnitude)));
  }

  __device__ static void raise(std::uint64_t& target, std::uint64_t value) {
    if (value > *static_cast<volatile std::uint64_t*>(&target)) {
      atomicMax(reinterpret_cast<unsigned long long*>(&target), value);
    }
  }

  __device__ static void add(std::int64_t& target, std::int64_t value) {
    atomicAdd(reinterpret_cast<unsigned long long*>(&target),
              static_cast<unsigned long long>(value));
  }

private:
  /// Unlike cub::WarpReduce, this leaves the result in every lane.
  template <class Real, class Combine>
  __device__ static Real butterfly(Real value, Combine combine) {
    for (int distance = size / 2; distance > 0; distance /= 2) {
      value = combine(value, __shfl_xor_sync(~0U, value, distance));
    }
    return value;
  }
};

/// The only team of its block, which can therefore have the shared memory.
struct LoneWarp : Warp {
  template <class T>
  __device__ static T& scratch() {
    __shared__ T memory;
    return memory;
  }

  template <class T>
  __device__ static T* stash(T* /*slow*/) {
    extern __shared__ uint4 stashes[];
    return reinterpret_cast<T*>(stashes);
  }
};

/// The index arithmetic of several sources would show in a small lattice's latency.
struct OneSourceWarp : Warp {
  static constexpr bool one_source = true;
};

template <class Body>
struct TeamArguments {
  Body body;
  int items;
};

template <class Body>
std::size_t stash_bytes_of(const Body& body) {
  if constexpr (requires { body.stash_bytes(); }) {
    return body.stash_bytes();
  } else {
    return 0;
  }
}

constexpr int teams_in_block = 4;

// The bounds leave a body the registers to keep many loads in flight.
template <class Body, class Team>
__global__ void __launch_bounds__(teams_in_block* Warp::size, 3)
    run_teams(const __grid_constant__ TeamArguments<Body> arguments) {
  const auto item = static_cast<int>(blockIdx.x * blockDim.y + threadIdx.y);
  if constexpr (!requires { requires Body::takes_over; }) {
    take_over_briefly();
  }
  if (item < arguments.items) {
    arguments.body(item, Team{});
  }
}

template <class Body>
void launch_teams(const Body& body, int items, CudaQueue& queue) {
  constexpr bool lone = requires { requires Body::uses_scratch; };
  constexpr unsigned warps = lone ? 1 : teams_in_block;
  auto kernel = run_teams<Body, std::conditional_t<lone, LoneWarp, Warp>>;
  if constexpr (requires { body.stretches; }) {
    kernel = body.stretches.stack().sources == 1 ? run_teams<Body, OneSourceWarp> : kernel;
  }
  queue.launch(kernel,
               {.grid = {divide_up(static_cast<unsigned>(items), warps), 1, 1},
                .block = {Warp::size, warps, 1},
                .shared_bytes = stash_bytes_of(body),
                .starts_early = true},
               {body, items});
}

} // namespace halograph::detail
