#pragma once

#include <halograph/graph/fwd.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace halograph {
namespace detail {
class Storage;
struct Region;
} // namespace detail

enum class Memory {
  device, ///< where the context computes: its first GPU, or the host on the CPU backend
  host
};

struct Binding;

/// A range of bytes that codelets read and write. Copies and slices share the bytes.
class Buffer {
public:
  /// Refers to nothing, and stands for an operand that is left out.
  Buffer() = default;

  /// Allocates zeroed bytes, aligned to 64. Not collective.
  Buffer(const Context& context, std::size_t bytes, Memory memory = Memory::device);

  /// A placeholder to record programs with. Each run binds it to a buffer of the same size.
  static Buffer slot(const Context& context, std::size_t bytes, Memory memory = Memory::device);

  /// The caller's own memory, with no copy: on one of the context's GPUs, or on the host for the
  /// CPU backend. It is aligned to 16, outlives the buffer, and is not wrapped already. From now on
  /// the context keeps the caller's order, as under `Context::set_stream`. Not collective.
  static Buffer wrap(const Context& context, void* data, std::size_t bytes);

  explicit operator bool() const { return state_ != nullptr; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] Buffer slice(std::size_t offset, std::size_t bytes) const;
  [[nodiscard]] bool overlaps(const Buffer& other) const;

  /// The address, for the caller's own kernels. From now on the context keeps the caller's order,
  /// as after `wrap`.
  [[nodiscard]] void* data() const;

  /// Makes this slot stand for `value` in one run of a program.
  [[nodiscard]] Binding bind(const Buffer& value) const;

  /// Waits for the context's work, then copies the buffer's first bytes to `values`.
  template <class T, std::size_t Extent>
  void read(std::span<T, Extent> values) const {
    read_bytes(std::as_writable_bytes(values));
  }

  /// Waits for the context's work, then copies `values` to the buffer's first bytes.
  template <class T, std::size_t Extent>
  void write(std::span<T, Extent> values) const {
    write_bytes(std::as_bytes(values));
  }

  /// Whether both name the same range of the same allocation.
  friend bool operator==(const Buffer&, const Buffer&) = default;

private:
  friend struct detail::Internals;
  friend struct detail::Region;

  explicit Buffer(const std::shared_ptr<detail::Storage>& whole);

  void read_bytes(std::span<std::byte> bytes) const;
  void write_bytes(std::span<const std::byte> bytes) const;

  std::shared_ptr<detail::Storage> state_;
  std::size_t offset_ = 0;
  std::size_t size_ = 0;
};

/// Slots and the buffers that they stand for. `Buffer::bind` and `Vector::bind` make these.
struct Binding {
  std::vector<std::pair<Buffer, Buffer>> slots_and_values;
};

} // namespace halograph
