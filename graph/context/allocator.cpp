#include "graph/context/allocator.hpp"

#include <algorithm>

namespace halograph::detail {

std::int64_t& Allocator::bytes_held(Memory memory) {
  return devices_->gpus() != nullptr && memory == Memory::host ? counters_.host_bytes
                                                               : counters_.device_bytes;
}

void* Allocator::allocate(std::size_t bytes, Memory memory, int gpu) {
  watchdog_->check();
  std::int64_t& held = bytes_held(memory);
  const bool on_gpu = devices_->gpus() != nullptr && memory == Memory::device;
  const char* owner = on_gpu ? "GPU" : "host";
  // Linux would grant such a request and kill the process when it is used.
  const std::size_t capacity = devices_->device().capacity(memory);
  require(bytes <= capacity - static_cast<std::size_t>(held), "too large: ", bytes,
          " bytes are needed on top of ", held, ", and the ", owner, " has ", capacity, " in all");
  // StarPU does not survive a failed allocation of its own, so ours leave it some room.
  constexpr std::size_t spare = std::size_t{32} << 20;
  void* address = on_gpu || host_has_room(bytes + spare)
                      ? devices_->device().allocate(bytes, memory, gpu)
                      : nullptr;
  if (address == nullptr) {
    throw OutOfMemory(concat("the ", owner, " has no room for ", bytes, " more bytes"));
  }
  held += static_cast<std::int64_t>(bytes);
  ++counters_.allocations;
  counters_.peak_device_bytes = std::max(counters_.peak_device_bytes, counters_.device_bytes);
  return address;
}

void Allocator::release(void* address, std::size_t bytes, Memory memory) noexcept {
  devices_->device().release(address, bytes, memory);
  bytes_held(memory) -= static_cast<std::int64_t>(bytes);
}

} // namespace halograph::detail
