#include "graph/engine.hpp"

#include "graph/dag.hpp"

#include <algorithm>

namespace halograph::detail {

std::int64_t Engine::next_tags(int peer) {
  constexpr std::int64_t contexts = 1 << 16;
  const std::int64_t exchange = (channel_.serial % contexts << 32) + ++exchanges_[peer];
  return exchange * (max_tag + 1);
}

Counters Engine::counters() const {
  Counters all = memory_;
  all.tasks = tally_.tasks;
  all.captures = tally_.captures;
  all.graph_launches = tally_.graph_launches;
  all.tunings = tuner_->contests();
  all.tuning_seconds = tuner_->seconds();
  return all;
}

std::int64_t& Engine::bytes_held(Memory memory) {
  return gpus_ != nullptr && memory == Memory::host ? memory_.host_bytes : memory_.device_bytes;
}

void* Engine::allocate(std::size_t bytes, Memory memory, int gpu) {
  watchdog_.check();
  std::int64_t& held = bytes_held(memory);
  const char* owner = gpus_ != nullptr && memory == Memory::device ? "GPU" : "host";
  // Linux would grant such a request and kill the process when it is used.
  const std::size_t capacity = device_->capacity(memory);
  require(bytes <= capacity - static_cast<std::size_t>(held), "too large: ", bytes,
          " bytes are needed on top of ", held, ", and the ", owner, " has ", capacity, " in all");
  void* address = device_->allocate(bytes, memory, gpu);
  if (address == nullptr) {
    throw OutOfMemory(concat("the ", owner, " has no room for ", bytes, " more bytes"));
  }
  held += static_cast<std::int64_t>(bytes);
  ++memory_.allocations;
  memory_.peak_device_bytes = std::max(memory_.peak_device_bytes, memory_.device_bytes);
  return address;
}

void Engine::release(void* address, std::size_t bytes, Memory memory) noexcept {
  device_->release(address, bytes, memory);
  bytes_held(memory) -= static_cast<std::int64_t>(bytes);
}

void Engine::enter(Lane lane) {
  watchdog_.check();
  if (lane_ == lane) {
    return;
  }
  settle();
  lane_ = lane;
  if (lane != Lane::stream) {
    awake_.emplace(*runtime_);
  }
}

void Engine::settle() {
  watchdog_.check();
  if (lane_ == Lane::stream) {
    device_->synchronize();
  } else if (lane_ != Lane::idle) {
    tracker_.wait(watchdog_);
  }
  awake_.reset();
  lane_ = Lane::idle;
}

void Engine::wait() {
  settle();
  tracker_.rethrow();
}

void Engine::catch_up() {
  tracker_.wait(watchdog_);
  tracker_.rethrow();
}

bool Engine::drain() noexcept {
  try {
    settle();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

} // namespace halograph::detail
