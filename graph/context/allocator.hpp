#pragma once

#include "graph/context/devices.hpp"

namespace halograph::detail {

/// Gives out a context's memory, and counts it.
class Allocator {
public:
  Allocator(const Devices& devices, Watchdog& watchdog)
      : devices_(&devices), watchdog_(&watchdog) {}

  /// Zeroed bytes. Throws `InvalidArgument` if they could never fit, and else `OutOfMemory`.
  [[nodiscard]] void* allocate(std::size_t bytes, Memory memory, int gpu);
  void release(void* address, std::size_t bytes, Memory memory) noexcept;

  /// Only those of memory are filled in.
  [[nodiscard]] const Counters& counters() const { return counters_; }

private:
  [[nodiscard]] std::int64_t& bytes_held(Memory memory);

  const Devices* devices_;
  Watchdog* watchdog_;
  Counters counters_;
};

} // namespace halograph::detail
