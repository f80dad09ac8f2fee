#pragma once

// The GPU's side of a `RelayChannel`, as in MPI-ACX (github.com/NVIDIA/mpi-acx): kernels and a host
// thread, which makes the MPI calls, talk through flags in host memory.
//
// An exchange is two kernels. The first copies the outgoing bytes to the host in chunks, and raises
// a flag for each. The second waits for a count of the chunks that have come, and copies each to
// the device. Where other kernels use the host's memory themselves there is nothing to copy, and
// one chunk stands for all. The last chunk counts only when the sends have ended too, so after the
// second kernel MPI has done with both buffers.
//
// `Core` is the threads of a block. It is as for `move_chunk`, and also has `publish`, which is a
// `release` that only the device needs to see.

#include "graph/transport/signals.hpp"

#include <array>
#include <cstddef>

namespace halograph::detail {

/// How one direction of an exchange is cut up.
struct RelayChunks {
  std::size_t bytes = 0; ///< to copy; a multiple of 16
  std::size_t each = 0;
  int count = 1;
  int blocks = 1;
};

/// In device memory, so that a graph can be replayed as it is.
struct RelayCounts {
  static constexpr int max_blocks = 64;

  std::array<std::uint32_t, max_blocks> sends; ///< the exchanges that each block has done
  std::array<std::uint32_t, max_blocks> receives;
  std::uint32_t arrived; ///< the host's count, as block 0 last saw it
};

struct RelayTransfer {
  std::byte* to;
  const std::byte* from;
  RelayChunks chunks;
  std::uint32_t* flags; ///< on the host: one for each outgoing chunk, or the count of arrived ones
  RelayCounts* counts;
  bool sending;
  Waiting waiting;
};

template <class Core>
HALOGRAPH_ON_EITHER void copy_chunk(const RelayTransfer& transfer, int chunk) {
  const auto [bytes, each, count, blocks] = transfer.chunks;
  const std::size_t begin = static_cast<std::size_t>(chunk) * each;
  Core::copy(transfer.to + begin, transfer.from + begin,
             bytes - begin < each ? bytes - begin : each);
}

template <class Core>
HALOGRAPH_ON_EITHER void relay_send(const RelayTransfer& transfer, int block) {
  std::uint32_t& passed = transfer.counts->sends[block];
  const std::uint32_t exchange = passed + 1;
  const bool needed = transfer.waiting.is_needed();
  // The first copy does not wait for those two words. If it is not needed, nothing reads it.
  for (int chunk = block; chunk < transfer.chunks.count; chunk += transfer.chunks.blocks) {
    copy_chunk<Core>(transfer, chunk);
    Core::sync();
    if (!needed) {
      return;
    }
    if (Core::leads()) {
      Core::release(transfer.flags[chunk], exchange);
      passed = exchange;
    }
  }
}

/// Polls from several blocks would queue up on the bus. So block 0 alone watches the host and tells
/// the others, and takes only the last chunk.
template <class Core>
HALOGRAPH_ON_EITHER void relay_receive(const RelayTransfer& transfer, int block) {
  RelayCounts& counts = *transfer.counts;
  const std::uint32_t exchanges = counts.receives[block];
  if (!transfer.waiting.is_needed()) {
    return;
  }
  const int last = transfer.chunks.count - 1;
  const auto take = [&](int chunk, auto arrived) {
    if (Core::leads()) {
      const auto count =
          exchanges * static_cast<std::uint32_t>(last + 1) + static_cast<std::uint32_t>(chunk + 1);
      await_count<Core>(arrived, count, awaited_host, transfer.waiting.limit);
    }
    Core::sync();
    copy_chunk<Core>(transfer, chunk);
  };
  if (block == 0) {
    take(last, [&, told = exchanges * static_cast<std::uint32_t>(last + 1)]() mutable {
      const std::uint32_t arrived = Core::acquire(*transfer.flags);
      if (last > 0 && arrived != told) {
        Core::publish(counts.arrived, told = arrived);
      }
      return arrived;
    });
  } else {
    for (int chunk = block - 1; chunk < last; chunk += transfer.chunks.blocks - 1) {
      take(chunk, [&] { return Core::acquire(counts.arrived); });
    }
  }
  if (Core::leads()) {
    counts.receives[block] = exchanges + 1;
  }
}

} // namespace halograph::detail
