#pragma once

// Waiting on a flag that another GPU or process raises, for host and device.

#include <cstdint>

/// For a template that a CUDA file uses on the GPU, and a C++ file on the host.
#ifdef __CUDACC__
#define HALOGRAPH_ON_EITHER __device__
#else
#define HALOGRAPH_ON_EITHER
#endif

namespace halograph::detail {

/// Host memory where loops and waiting kernels tell the watchdog how they fare.
struct WatchdogFlags {
  std::uint32_t pulse = 0;   ///< changes on each trip of a loop on a GPU
  std::int32_t awaited = 0;  ///< during a long wait, `awaited_rank` or `awaited_gpu`
  std::uint32_t expired = 0; ///< once set, every wait and loop gives up
};

constexpr std::int32_t awaited_rank(int rank) {
  return rank + 1;
}

constexpr std::int32_t awaited_gpu(int gpu) {
  return -gpu - 1;
}

struct WaitLimit {
  volatile WatchdogFlags* flags;
  std::uint64_t nanoseconds;
};

/// Returns when `flag` has counted up to `count`, or the context's time is out. What was written
/// before the flag was raised is visible then.
///
/// `Core` is the kind of thread: it has `acquire(flag)`, `nanoseconds()` and `relax(waited)`.
template <class Core>
HALOGRAPH_ON_EITHER void await_flag(std::uint32_t& flag, std::uint32_t count, std::int32_t awaited,
                                    const WaitLimit& wait_limit) {
  // The watchdog's flags are microseconds away from a GPU, so a short wait leaves them alone.
  constexpr std::uint64_t glance = 1'000'000;
  const auto is_raised = [&] {
    return static_cast<std::int32_t>(Core::acquire(flag) - count) >= 0;
  };
  if (is_raised()) {
    return;
  }
  const std::uint64_t start = Core::nanoseconds();
  std::uint64_t last_glance = 0;
  while (!is_raised()) {
    const std::uint64_t waited = Core::nanoseconds() - start;
    if (waited - last_glance > glance) {
      last_glance = waited;
      if (wait_limit.flags->expired != 0) {
        return;
      }
      wait_limit.flags->awaited = awaited;
      if (waited > wait_limit.nanoseconds) {
        wait_limit.flags->expired = 1;
        return;
      }
    }
    Core::relax(waited);
  }
  if (last_glance > 0) {
    wait_limit.flags->awaited = 0;
  }
}

} // namespace halograph::detail
