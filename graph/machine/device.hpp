#pragma once

#include "graph/context/watchdog.hpp"

#include <halograph/graph/buffer.hpp>

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace halograph::detail {

using Mapping = std::shared_ptr<std::byte>;

/// What another process of the node needs in order to map some device memory.
using IpcHandle = std::array<char, 64>;

struct SharedMemory {
  Mapping memory;
  IpcHandle handle;
  std::shared_ptr<void> name; ///< the handle is good for as long as this lives
};

/// The memory of the host or of a rank's GPUs.
class Device {
public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  [[nodiscard]] virtual std::string name() const = 0;

  /// All of that memory, free or not.
  [[nodiscard]] virtual std::size_t capacity(Memory memory) const = 0;

  /// Of `Memory::device`, whoever else may want them.
  [[nodiscard]] virtual std::size_t free_bytes() const = 0;

  /// Zeroed bytes, or null if there is no room.
  [[nodiscard]] virtual void* allocate(std::size_t bytes, Memory memory, int gpu) = 0;
  virtual void release(void* address, std::size_t bytes, Memory memory) noexcept = 0;

  /// Zeroed device memory to share with other processes, if there is room and a way.
  [[nodiscard]] virtual std::optional<SharedMemory> share(std::size_t bytes) = 0;

  /// Another process's shared memory, or null if it is out of reach.
  [[nodiscard]] virtual Mapping map(const IpcHandle& handle, std::size_t bytes) = 0;

  /// Copies between any two memories, and returns when that is done.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;

  /// Waits for the work that went to the device without StarPU.
  virtual void synchronize() = 0;
};

std::size_t host_capacity();

/// Whether the process's limits, such as `ulimit -v`, leave room for so many more bytes.
bool host_has_room(std::size_t bytes);

/// False if either end of `bytes` is known not to be readable, as a GPU's memory is not.
bool host_can_read(std::span<const std::byte> bytes);

std::unique_ptr<Device> open_host(std::string name);

} // namespace halograph::detail
