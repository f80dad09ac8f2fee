#pragma once

#include <halograph/graph/buffer.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

struct _starpu_data_state; // NOLINT(bugprone-reserved-identifier): StarPU's name

namespace halograph::detail {

class Engine;

/// The allocation behind a `Buffer` and its slices, or a slot, which has none.
///
/// CUDA graphs hold addresses, so the memory is ours or the caller's: StarPU is told where it
/// lives, orders the tasks that use it, and never copies or evicts it.
class Storage {
public:
  enum class Kind : std::uint8_t {
    allocation,
    borrowed,
    slot,
    token ///< see `Engine::ordering_token`
  };

  Storage(std::shared_ptr<Engine> engine, std::size_t bytes, Memory memory, Kind kind,
          std::optional<int> gpu = std::nullopt);
  Storage(std::shared_ptr<Engine> engine, std::span<std::byte> borrowed);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  [[nodiscard]] Engine& engine() const { return *engine_; }
  [[nodiscard]] bool belongs_to(const Context& context) const;
  [[nodiscard]] std::size_t size() const { return bytes_; }
  [[nodiscard]] std::byte* address() const { return address_; }
  [[nodiscard]] bool is_slot() const { return kind_ == Kind::slot; }
  [[nodiscard]] bool on_gpu() const { return on_gpu_; }

  /// Which of the rank's GPUs it was placed on. What was not lies on the first.
  [[nodiscard]] std::optional<int> gpu() const { return gpu_; }

  /// Registers the memory with StarPU on first use.
  [[nodiscard]] _starpu_data_state* handle();

  /// Whether a task should claim to write this. A StarPU that can trace remembers every reader of a
  /// handle until the next writer, so of many reads in a row, one is passed off as a write.
  [[nodiscard]] bool claims_write(bool writes) {
    constexpr int most_readers = 256;
    readers_ = writes ? 0 : (readers_ + 1) % most_readers;
    return readers_ == 0;
  }

private:
  [[nodiscard]] Memory memory() const { return on_gpu_ ? Memory::device : Memory::host; }

  std::shared_ptr<Engine> engine_;
  std::size_t bytes_;
  Kind kind_;
  bool on_gpu_;
  std::optional<int> gpu_;
  std::byte* address_ = nullptr;
  _starpu_data_state* handle_ = nullptr;
  int readers_ = 0;
};

/// Device memory, or a slot for it, that draws its codelets to one of the rank's GPUs.
Buffer buffer_on(const Context& context, int gpu, std::size_t bytes,
                 Storage::Kind kind = Storage::Kind::allocation);

/// See `Engine::ordering_token`. It has no share in the engine, which owns it.
Buffer make_ordering_token(Engine& engine);

/// A buffer that grows on demand. Programs keep the one that they were recorded with.
class Scratch {
public:
  /// Not collective.
  [[nodiscard]] Buffer get(const Context& context, std::size_t bytes,
                           Memory memory = Memory::device, std::optional<int> gpu = std::nullopt);

private:
  Buffer buffer_;
};

/// The bytes of a `Buffer`, without a share in them. Pending work can hold these, because a
/// storage waits for that work before it goes.
struct Region {
  Storage* storage = nullptr;
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] static Region of(const Buffer& buffer) {
    return {buffer.state_.get(), buffer.offset_, buffer.offset_ + buffer.size_};
  }

  [[nodiscard]] std::span<std::byte> bytes() const {
    return {storage->address() + begin, end - begin};
  }

  [[nodiscard]] bool overlaps(const Region& other) const {
    return storage == other.storage && std::max(begin, other.begin) < std::min(end, other.end);
  }

  [[nodiscard]] bool covers(const Region& other) const {
    return storage == other.storage && begin <= other.begin && other.end <= end;
  }
};

inline Storage& storage_of(const Buffer& buffer) {
  return *Region::of(buffer).storage;
}

/// Of a buffer that is no slot.
template <class T = std::byte>
T* address_of(const Buffer& buffer) {
  return static_cast<T*>(static_cast<void*>(Region::of(buffer).bytes().data()));
}

} // namespace halograph::detail
