#pragma once

// The GPU's side of a `RingChannel`. One kernel does the whole exchange: half of its blocks copy
// pieces to the host, and the others copy pieces from it. Each way, piece p passes through slot
// p % slots of a ring in host memory. A block waits until the host allows a piece, copies its share
// of it, and says so. Both counts go on from one exchange to the next.
//
// `Core` is as in relay_protocol.hpp.

#include "graph/transport/relay_protocol.hpp"

namespace halograph::detail {

/// Where one message lies on the device. Both are multiples of 16.
struct RingPiece {
  std::size_t offset;
  std::size_t bytes;
};

/// One block's counts of pieces.
struct RingCounts {
  RelayFlag allowed;
  RelayFlag copied;
};

/// One direction. All but `device` is in host memory.
struct RingWay {
  static constexpr int blocks = 16;

  std::byte* device;
  const RingPiece* pieces;
  std::uint32_t count;
  std::byte* ring;
  std::uint32_t slots;
  std::size_t slot_bytes;
  RingCounts* counts; ///< of each block
};

struct RingTransfer {
  static constexpr int blocks = 2 * RingWay::blocks;

  RingWay out;
  RingWay in;
  Waiting waiting;
};

template <class Core>
HALOGRAPH_ON_EITHER void pass_through_ring(const RingTransfer& transfer, int block) {
  if (!transfer.waiting.is_needed()) {
    return;
  }
  const bool sending = block < RingWay::blocks;
  const RingWay& way = sending ? transfer.out : transfer.in;
  const auto share = static_cast<std::size_t>(block % RingWay::blocks);
  RingCounts& counts = way.counts[share];
  const std::uint32_t before = Core::leads() ? Core::acquire(counts.copied.count) : 0;
  for (std::uint32_t p = 0; p < way.count; ++p) {
    const auto [offset, bytes] = way.pieces[p];
    constexpr std::size_t line = 128;
    const std::size_t each = ((bytes - 1) / (line * RingWay::blocks) + 1) * line;
    const std::size_t begin = share * each;
    if (Core::leads()) {
      await_count<Core>(counts.allowed.count, before + p + 1, awaited_host, transfer.waiting.limit);
    }
    Core::sync();
    if (begin < bytes) {
      std::byte* device = way.device + offset + begin;
      std::byte* slot = way.ring + p % way.slots * way.slot_bytes + begin;
      Core::copy(sending ? slot : device, sending ? device : slot,
                 bytes - begin < each ? bytes - begin : each);
    }
    Core::sync();
    if (Core::leads()) {
      Core::release(counts.copied.count, before + p + 1);
    }
  }
}

} // namespace halograph::detail
