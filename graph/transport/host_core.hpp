#pragma once

#include "graph/context/watchdog.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>

namespace halograph::detail {

/// A thread of the host, as the `Core` of signals.hpp and the protocols.
struct HostCore {
  static bool leads() { return true; }
  static void sync() {}

  static void copy(std::byte* to, const std::byte* from, std::size_t bytes) {
    std::copy_n(from, bytes, to);
  }

  static void release(std::uint32_t& flag, std::uint32_t count) {
    std::atomic_ref(flag).store(count, std::memory_order_release);
  }

  static std::uint32_t acquire(std::uint32_t& flag) {
    return std::atomic_ref(flag).load(std::memory_order_acquire);
  }

  static std::uint64_t nanoseconds() {
    const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
    return static_cast<std::uint64_t>(now.count());
  }

  static void relax(std::uint64_t waited) { give_way_after(std::chrono::nanoseconds(waited)); }
};

} // namespace halograph::detail
