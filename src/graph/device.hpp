#pragma once

#include "graph/watchdog.hpp"

#include <halograph/graph/buffer.hpp>

#include <cstddef>
#include <memory>
#include <string>

namespace halograph::detail {

/// The memory of the host or of a GPU.
class Device {
public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  [[nodiscard]] virtual std::string name() const = 0;

  /// All of that memory, free or not.
  [[nodiscard]] virtual std::size_t capacity(Memory memory) const = 0;

  /// Zeroed bytes, or null if there is no room.
  [[nodiscard]] virtual void* allocate(std::size_t bytes, Memory memory) = 0;
  virtual void release(void* address, std::size_t bytes, Memory memory) noexcept = 0;

  /// Copies between any two memories, and returns when that is done.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;

  /// Waits for the work that went to the device without StarPU.
  virtual void synchronize() = 0;
};

std::size_t host_capacity();
std::unique_ptr<Device> open_host(std::string name);

} // namespace halograph::detail
