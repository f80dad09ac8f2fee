#pragma once

#include "graph/runtime.hpp"

#include <halograph/graph/buffer.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>

namespace halograph::detail {

class Engine;

/// The allocation behind a `Buffer` and its slices, or a slot, which has none.
///
/// CUDA graphs hold addresses, so the memory is ours: StarPU is told where it lives, orders the
/// tasks that use it, and never copies or evicts it.
class Storage {
public:
  enum class Kind : bool { allocation, slot };

  Storage(std::shared_ptr<Engine> engine, std::size_t bytes, Memory memory, Kind kind);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  [[nodiscard]] Engine& engine() const { return *engine_; }
  [[nodiscard]] std::size_t size() const { return bytes_; }
  [[nodiscard]] std::byte* address() const { return address_; }
  [[nodiscard]] bool is_slot() const { return address_ == nullptr; }
  [[nodiscard]] bool on_gpu() const { return on_gpu_; }

  /// Registers the memory with StarPU on first use.
  [[nodiscard]] _starpu_data_state* handle();

private:
  [[nodiscard]] Memory memory() const { return on_gpu_ ? Memory::device : Memory::host; }

  std::shared_ptr<Engine> engine_;
  std::size_t bytes_;
  bool on_gpu_;
  std::byte* address_ = nullptr;
  _starpu_data_state* handle_ = nullptr;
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

} // namespace halograph::detail
