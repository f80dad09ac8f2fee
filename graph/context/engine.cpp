#include "graph/context/engine.hpp"

#include "graph/machine/gpus.hpp"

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
  all.tunings = tuner_->tunings();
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

std::optional<int> Engine::locate(std::string_view argument, std::span<const std::byte> bytes,
                                  std::size_t alignment) const {
  require(bytes.data() != nullptr, argument, " is null");
  require(reinterpret_cast<std::uintptr_t>(bytes.data()) % alignment == 0, argument,
          " is not aligned to ", alignment, " bytes");
  if (const std::optional<int> number =
          gpus_ != nullptr ? gpus_->holder(bytes.data()) : std::nullopt) {
    const auto found = std::ranges::find(placement_.gpus, *number);
    if (found == placement_.gpus.end()) {
      throw InvalidArgument(concat(argument, " is on GPU ", *number, ", and the context drives ",
                                   join(placement_.gpus, ","), ": choose it with gpu_ids"));
    }
    return static_cast<int>(found - placement_.gpus.begin());
  }
  require(host_can_read(bytes), argument, " is not ", bytes.size(), " bytes of host memory",
          gpus_ != nullptr ? " or of a GPU's" : ", which the cpu backend needs");
  return std::nullopt;
}

std::optional<int> Engine::borrow(std::span<const std::byte> bytes) {
  require(!bytes.empty(), "there are no bytes to wrap");
  const std::optional<int> gpu = locate("data", bytes, 16);
  require(gpu || gpus_ == nullptr, "data is on the host, and the context computes on a GPU");
  const auto next = borrowed_.lower_bound(bytes.data() + bytes.size());
  require(next == borrowed_.begin() ||
              std::prev(next)->first + std::prev(next)->second <= bytes.data(),
          "data overlaps memory that is wrapped already");
  follow_caller();
  borrowed_.emplace(bytes.data(), bytes.size());
  return gpu;
}

void Engine::follow(CUstream_st* stream) {
  require(gpus_ != nullptr || stream == nullptr, "stream must be null on the cpu backend");
  enter(Lane::stream);
  if (gpus_ != nullptr) {
    gpus_->use_stream(stream);
  }
  follows_caller_ = true;
}

void Engine::follow_caller() {
  if (!follows_caller_) {
    follow(nullptr);
  }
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
  lane_ = follows_caller_ ? Lane::stream : Lane::idle; // the caller may add to its stream at will
}

void Engine::leave() {
  if (follows_caller_) {
    wait();
  }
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
