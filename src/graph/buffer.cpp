#include <halograph/graph/buffer.hpp>

#include "graph/engine.hpp"
#include "graph/storage.hpp"

namespace halograph {
namespace {

using detail::Internals;
using detail::Region;
using detail::require;
using detail::Storage;

/// The device, once the first `bytes` of `buffer` are safe to copy.
detail::Device& settled_device(const Buffer& buffer, std::size_t bytes) {
  require(buffer && !Internals::of(buffer).is_slot(), "a slot or an empty buffer holds no values");
  require(bytes <= buffer.size(), "cannot copy ", bytes, " bytes: the buffer has ", buffer.size());
  detail::Engine& engine = Internals::of(buffer).engine();
  engine.wait();
  return engine.device();
}

} // namespace

Buffer::Buffer(const Context& context, std::size_t bytes, Memory memory)
    : state_(std::make_shared<Storage>(Internals::shared(context), bytes, memory,
                                       Storage::Kind::allocation)),
      size_(bytes) {}

Buffer Buffer::slot(const Context& context, std::size_t bytes, Memory memory) {
  Buffer slot;
  slot.state_ =
      std::make_shared<Storage>(Internals::shared(context), bytes, memory, Storage::Kind::slot);
  slot.size_ = bytes;
  return slot;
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
  detail::Device& device = settled_device(*this, bytes.size());
  if (!bytes.empty()) {
    device.copy(bytes.data(), Region::of(*this).bytes().data(), bytes.size());
  }
}

void Buffer::write_bytes(std::span<const std::byte> bytes) const {
  detail::Device& device = settled_device(*this, bytes.size());
  if (!bytes.empty()) {
    device.copy(Region::of(*this).bytes().data(), bytes.data(), bytes.size());
  }
}

} // namespace halograph
