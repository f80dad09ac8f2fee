#include <halograph/graph/buffer.hpp>

#include "graph/context/engine.hpp"
#include "graph/context/storage.hpp"

#include <algorithm>

namespace halograph {
namespace {

using detail::engine_of;
using detail::Region;
using detail::require;
using detail::Storage;

/// The address of `buffer`, once its first `bytes` are safe to copy.
std::byte* settled(const Buffer& buffer, std::size_t bytes) {
  require(buffer && !detail::storage_of(buffer).is_slot(),
          "a slot or an empty buffer holds no values");
  require(bytes <= buffer.size(), "cannot copy ", bytes, " bytes: the buffer has ", buffer.size());
  detail::storage_of(buffer).engine().queue.wait();
  return detail::address_of(buffer);
}

void copy(const Storage& storage, std::byte* to, const std::byte* from, std::size_t bytes) {
  if (storage.on_gpu() && bytes > 0) {
    storage.engine().devices.device().copy(to, from, bytes);
  } else {
    std::copy_n(from, bytes, to);
  }
}

} // namespace

Buffer::Buffer(const std::shared_ptr<Storage>& whole) : state_(whole), size_(whole->size()) {}

Buffer::Buffer(const Context& context, std::size_t bytes, Memory memory)
    : Buffer(std::make_shared<Storage>(engine_of(context), bytes, memory,
                                       Storage::Kind::allocation)) {}

Buffer Buffer::slot(const Context& context, std::size_t bytes, Memory memory) {
  return Buffer(std::make_shared<Storage>(engine_of(context), bytes, memory, Storage::Kind::slot));
}

Buffer Buffer::wrap(const Context& context, void* data, std::size_t bytes) {
  return Buffer(std::make_shared<Storage>(engine_of(context),
                                          std::span(static_cast<std::byte*>(data), bytes)));
}

Buffer Buffer::slice(std::size_t offset, std::size_t bytes) const {
  require(offset <= size_ && bytes <= size_ - offset, "a slice of ", bytes, " bytes at ", offset,
          " does not fit a buffer of ", size_);
  Buffer part = *this;
  part.offset_ += offset;
  part.size_ = bytes;
  return part;
}

bool Buffer::overlaps(const Buffer& other) const {
  return Region::of(*this).overlaps(Region::of(other));
}

void* Buffer::data() const {
  require(state_ && !state_->is_slot(), "a slot or an empty buffer holds no values");
  state_->engine().caller_memory.follow_callers_stream();
  return detail::address_of(*this);
}

Binding Buffer::bind(const Buffer& value) const {
  require(state_ && state_->is_slot() && size_ == state_->size(), "only a whole slot can be bound");
  require(value && !value.state_->is_slot(), "a slot must be bound to an allocated buffer");
  require(&value.state_->engine() == &state_->engine() &&
              value.state_->on_gpu() == state_->on_gpu(),
          "a slot must be bound to a buffer of the same context and memory");
  require(value.size_ == size_, "a slot of ", size_, " bytes cannot take a buffer of ",
          value.size_);
  return {{{*this, value}}};
}

void Buffer::read_bytes(std::span<std::byte> bytes) const {
  const std::byte* from = settled(*this, bytes.size());
  copy(*state_, bytes.data(), from, bytes.size());
}

void Buffer::write_bytes(std::span<const std::byte> bytes) const {
  std::byte* to = settled(*this, bytes.size());
  copy(*state_, to, bytes.data(), bytes.size());
}

} // namespace halograph
