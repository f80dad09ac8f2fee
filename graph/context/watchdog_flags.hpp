#pragma once

#include <cstdint>

namespace halograph::detail {

/// Host memory where loops and waiting kernels tell the watchdog how they fare.
struct WatchdogFlags {
  std::uint32_t pulse = 0;   ///< changes on each trip of a loop on a GPU
  std::int32_t awaited = 0;  ///< during a long wait, `awaited_rank` or `awaited_gpu`
  std::uint32_t expired = 0; ///< once set, every wait and loop gives up
  std::uint32_t ended = 0;   ///< set at the end of a graph that the host is serving
};

/// The host knows whom it is waiting for in turn.
constexpr std::int32_t awaited_host = 0;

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

} // namespace halograph::detail
