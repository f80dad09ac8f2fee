#pragma once

// What an `IpcChannel`'s two codelets do, for host and device.
//
// A lane carries bytes one way between two ranks, in up to 32 chunks that travel on their own. The
// receiver's window has a slot for each chunk: a flag that counts deliveries, and two halves that
// they take in turn. Two are enough, because every lane has one in the other direction and a
// rank's sends and receives alternate: it cannot send k + 2 before it has received k + 1, which
// the other rank sent after it had read k.

#include "graph/transport/signals.hpp"

#include <array>
#include <cstddef>

namespace halograph::detail {

struct IpcLane {
  static constexpr int chunks = 32;
  static constexpr std::size_t flag_bytes = 128;

  std::byte* slots;     ///< in the receiver's window
  std::size_t capacity; ///< a multiple of 16
  int peer;
  std::array<std::uint32_t, chunks> counts; ///< of the chunks that this end has moved
};

constexpr std::size_t chunk_bytes(std::size_t capacity) {
  constexpr std::size_t least = 2048;
  return ((capacity - 1) / (least * IpcLane::chunks) + 1) * least;
}

constexpr std::size_t slot_bytes(std::size_t capacity) {
  return IpcLane::flag_bytes + 2 * chunk_bytes(capacity);
}

/// What a lane takes of a window.
constexpr std::size_t lane_bytes(std::size_t capacity) {
  return ((capacity - 1) / chunk_bytes(capacity) + 1) * slot_bytes(capacity);
}

/// Lane i moves up to `bytes` from or to `local + i * stride`.
struct IpcTransfer {
  IpcLane* lanes;
  int items; ///< the chunks of all lanes
  std::byte* local;
  std::size_t stride;
  std::size_t bytes;
  bool sending;
  Waiting waiting;
};

/// `Core` is as for `await_signal`, and also has `copy`, `sync` and `leads`, which the threads that
/// share an item call together.
template <class Core>
HALOGRAPH_ON_EITHER void move_chunk(const IpcTransfer& transfer, int item) {
  const auto index = static_cast<std::size_t>(item / IpcLane::chunks);
  const auto chunk = static_cast<std::size_t>(item % IpcLane::chunks);
  IpcLane& lane = transfer.lanes[index];
  const std::size_t size = chunk_bytes(lane.capacity);
  const std::size_t begin = chunk * size;
  const std::size_t end = transfer.bytes < lane.capacity ? transfer.bytes : lane.capacity;
  if (begin >= end || !transfer.waiting.is_needed()) {
    return;
  }
  const std::size_t bytes = end - begin < size ? end - begin : size;
  std::uint32_t& passed = lane.counts[chunk];
  std::byte* slot = lane.slots + chunk * slot_bytes(lane.capacity);
  std::uint32_t& flag = *static_cast<std::uint32_t*>(static_cast<void*>(slot));
  std::byte* half = slot + IpcLane::flag_bytes + (passed + 1) % 2 * size;
  std::byte* local = transfer.local + index * transfer.stride + begin;
  if (transfer.sending) {
    Core::copy(half, local, bytes);
    Core::sync();
    if (Core::leads()) {
      send_signal<Core>(flag, passed);
    }
    return;
  }
  Core::sync(); // all have read `passed`
  if (Core::leads()) {
    await_signal<Core>(flag, passed, awaited_rank(lane.peer), transfer.waiting.limit);
  }
  Core::sync();
  Core::copy(local, half, bytes);
}

} // namespace halograph::detail
