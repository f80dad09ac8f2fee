#pragma once

// Signals from one GPU or process to another, for host and device. A flag counts those that were
// sent, and each end keeps in memory how many it has `passed`, so a graph can be replayed as it is.
//
// `Core` is the kind of thread: it has `release(flag, value)`, `acquire(flag)`, `nanoseconds()` and
// `relax(waited)`.

#include "graph/context/watchdog_flags.hpp"

/// For a template that a CUDA file uses on the GPU, and a C++ file on the host.
#ifdef __CUDACC__
#define HALOGRAPH_ON_EITHER __device__
#else
#define HALOGRAPH_ON_EITHER
#endif

namespace halograph::detail {

template <class Core>
HALOGRAPH_ON_EITHER void send_signal(std::uint32_t& flag, std::uint32_t& passed) {
  const std::uint32_t count = passed + 1;
  Core::release(flag, count);
  passed = count;
}

/// What the kernels of an exchange need to know of their surroundings.
struct Waiting {
  const std::int32_t* guard; ///< null, or they do nothing if it is zero
  WaitLimit limit;
  /// Whether the next kernel may start during a wait. It could fill a GPU that other graphs need.
  bool lets_start_early;

  [[nodiscard]] constexpr bool is_needed() const { return guard == nullptr || *guard != 0; }

  [[nodiscard]] constexpr Waiting guarded_by(const std::int32_t* word) const {
    return {word, limit, lets_start_early};
  }

  /// For waits on the host. That can name a rank, so it should be the first to give up.
  [[nodiscard]] constexpr Waiting on_host() const {
    return {guard, {limit.flags, 2 * limit.nanoseconds}, lets_start_early};
  }
};

/// Returns when `flag` has reached `count`, or the context's time is out.
template <class Core>
HALOGRAPH_ON_EITHER void await_count(std::uint32_t& flag, std::uint32_t count, std::int32_t awaited,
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
      if (awaited != awaited_host) {
        wait_limit.flags->awaited = awaited;
      }
      if (waited > wait_limit.nanoseconds) {
        wait_limit.flags->expired = 1;
        return;
      }
    }
    Core::relax(waited);
  }
  if (last_glance > 0 && awaited != awaited_host) {
    wait_limit.flags->awaited = 0;
  }
}

/// Waits for the next signal. What was written before it was sent is visible then.
template <class Core>
HALOGRAPH_ON_EITHER void await_signal(std::uint32_t& flag, std::uint32_t& passed,
                                      std::int32_t awaited, const WaitLimit& wait_limit) {
  await_count<Core>(flag, ++passed, awaited, wait_limit);
}

} // namespace halograph::detail
