#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string_view>

namespace halograph::detail {

class Devices;
class WorkQueue;

/// Checks the caller's pointers, and knows which of them are wrapped.
class CallerMemory {
public:
  CallerMemory(const Devices& devices, WorkQueue& queue) : devices_(&devices), queue_(&queue) {}

  /// Which of the rank's GPUs holds some memory of the caller's; none for the host. Throws, naming
  /// `argument`, if it is null, misaligned, or out of the context's reach.
  [[nodiscard]] std::optional<int>
  locate(std::string_view argument, std::span<const std::byte> bytes, std::size_t alignment) const;

  /// Locates what `Buffer::wrap` was given, and holds it until it is given back. Edges follow from
  /// buffers and not from addresses, so no byte can be borrowed twice.
  [[nodiscard]] std::optional<int> borrow(std::span<const std::byte> bytes);
  void give_back(const std::byte* address) noexcept { borrowed_.erase(address); }

  /// Call before using the caller's GPU memory. Sets the default stream, unless one is set.
  void follow_callers_stream();

private:
  const Devices* devices_;
  WorkQueue* queue_;
  std::map<const std::byte*, std::size_t> borrowed_;
};

} // namespace halograph::detail
