#include "graph/context/storage.hpp"

#include "graph/context/engine.hpp"

#include <starpu.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace halograph::detail {
namespace {

/// An empty buffer still gets an address of its own.
std::size_t allocated(std::size_t bytes) {
  return std::max<std::size_t>(bytes, 1);
}

} // namespace

Storage::Storage(std::shared_ptr<Engine> engine, std::size_t bytes, Memory memory, Kind kind,
                 std::optional<int> gpu)
    : engine_(std::move(engine)), bytes_(bytes), kind_(kind),
      on_gpu_(engine_->devices.gpus() != nullptr && memory == Memory::device), gpu_(gpu) {
  if (kind == Kind::allocation) {
    address_ = static_cast<std::byte*>(
        engine_->allocator.allocate(allocated(bytes), this->memory(), gpu.value_or(0)));
  } else if (kind == Kind::token) {
    static std::array<std::byte, max_gpus> unused;
    address_ = unused.data();
    handle_ = engine_->devices.runtime().ordering_handle();
  }
}

Storage::Storage(std::shared_ptr<Engine> engine, std::span<std::byte> borrowed)
    : engine_(std::move(engine)), bytes_(borrowed.size()), kind_(Kind::borrowed),
      on_gpu_(engine_->devices.gpus() != nullptr), gpu_(engine_->caller_memory.borrow(borrowed)),
      address_(borrowed.data()) {}

Storage::~Storage() {
  if (address_ == nullptr || kind_ == Kind::token || !engine_->queue.drain()) {
    return;
  }
  if (handle_ != nullptr) {
    const Runtime::Awake awake(engine_->devices.runtime());
    starpu_data_unregister(handle_);
  }
  if (kind_ == Kind::borrowed) {
    engine_->caller_memory.give_back(address_);
  } else {
    engine_->allocator.release(address_, allocated(bytes_), memory());
  }
}

bool Storage::belongs_to(const Context& context) const {
  return engine_ == engine_of(context);
}

starpu_data_handle_t Storage::handle() {
  if (handle_ == nullptr) {
    const int home = on_gpu_ ? Runtime::memory_node(engine_->devices.gpu_number(gpu_.value_or(0)))
                             : STARPU_MAIN_RAM;
    starpu_variable_data_register(&handle_, home, reinterpret_cast<uintptr_t>(address_), bytes_);
  }
  return handle_;
}

Buffer buffer_on(const Context& context, int gpu, std::size_t bytes, Storage::Kind kind) {
  return Internals::make<Buffer>(
      std::make_shared<Storage>(engine_of(context), bytes, Memory::device, kind, gpu));
}

Buffer make_ordering_token(Engine& engine) {
  const std::shared_ptr<Engine> unowned(std::shared_ptr<Engine>(), &engine);
  return Internals::make<Buffer>(
      std::make_shared<Storage>(unowned, max_gpus, Memory::host, Storage::Kind::token));
}

Buffer Scratch::get(const Context& context, std::size_t bytes, Memory memory,
                    std::optional<int> gpu) {
  if (!buffer_ || buffer_.size() < bytes) {
    const std::size_t room = std::bit_ceil(bytes);
    buffer_ = gpu ? buffer_on(context, *gpu, room) : Buffer(context, room, memory);
  }
  return buffer_.slice(0, bytes);
}

} // namespace halograph::detail
