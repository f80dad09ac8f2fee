#include "graph/storage.hpp"

#include "graph/engine.hpp"

#include <starpu.h>

#include <algorithm>
#include <utility>

namespace halograph::detail {
namespace {

/// An empty buffer still gets an address of its own.
std::size_t allocated(std::size_t bytes) {
  return std::max<std::size_t>(bytes, 1);
}

} // namespace

Storage::Storage(std::shared_ptr<Engine> engine, std::size_t bytes, Memory memory, Kind kind)
    : engine_(std::move(engine)), bytes_(bytes),
      on_gpu_(engine_->gpu() != nullptr && memory == Memory::device) {
  if (kind == Kind::allocation) {
    address_ = static_cast<std::byte*>(engine_->allocate(allocated(bytes), this->memory()));
  }
}

Storage::~Storage() {
  if (is_slot() || !engine_->drain()) {
    return;
  }
  if (handle_ != nullptr) {
    const Runtime::Awake awake(engine_->runtime());
    starpu_data_unregister(handle_);
  }
  engine_->release(address_, allocated(bytes_), memory());
}

starpu_data_handle_t Storage::handle() {
  if (handle_ == nullptr) {
    starpu_variable_data_register(&handle_, on_gpu_ ? Runtime::gpu_node() : STARPU_MAIN_RAM,
                                  reinterpret_cast<uintptr_t>(address_), bytes_);
  }
  return handle_;
}

} // namespace halograph::detail
