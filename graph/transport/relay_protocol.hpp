#pragma once

// The GPU's side of a `RelayChannel`, as in MPI-ACX (github.com/NVIDIA/mpi-acx): kernels and a host
// thread, which makes the MPI calls, talk through flags in host memory.
//
// An exchange is two kernels. The first copies the outgoing bytes to the host in chunks, and raises
// a flag for each. The second waits for the flag of each incoming chunk, and copies it to the
// device. Where other kernels use the host's memory themselves there is nothing to copy, and one
// chunk stands for all. The last chunk's flag rises only when the sends have ended too, so after
// the second kernel MPI has done with both buffers.
//
// `Core` is the threads of a block, and otherwise as for `move_chunk`.

#include "graph/transport/signals.hpp"

#include <array>
#include <cstddef>

namespace halograph::detail {

/// How one direction of an exchange is cut up. The blocks take the chunks in turn.
struct RelayChunks {
  std::size_t bytes = 0; ///< to copy; a multiple of 16
  std::size_t each = 0;
  int count = 1;
  int blocks = 1;
};

/// The exchanges for which a chunk has been ready. Polls of one cache line queue up on the bus, so
/// each flag has its own.
struct RelayFlag {
  std::uint32_t count;
  std::array<std::byte, 124> padding;
};

/// One of the two kernels.
struct RelayTransfer {
  std::byte* to;
  const std::byte* from;
  RelayChunks chunks;
  RelayFlag* flags;      ///< on the host, for each chunk
  std::uint32_t* passed; ///< the exchanges that each block has done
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
  const std::uint32_t exchange = transfer.passed[block] + 1;
  const bool needed = transfer.waiting.is_needed();
  // The first copy does not wait for those two words. If it is not needed, nothing reads it.
  for (int chunk = block; chunk < transfer.chunks.count; chunk += transfer.chunks.blocks) {
    copy_chunk<Core>(transfer, chunk);
    Core::sync();
    if (!needed) {
      return;
    }
    if (Core::leads()) {
      Core::release(transfer.flags[chunk].count, exchange);
      transfer.passed[block] = exchange;
    }
  }
}

template <class Core>
HALOGRAPH_ON_EITHER void relay_receive(const RelayTransfer& transfer, int block) {
  const std::uint32_t exchange = transfer.passed[block] + 1;
  if (!transfer.waiting.is_needed()) {
    return;
  }
  for (int chunk = block; chunk < transfer.chunks.count; chunk += transfer.chunks.blocks) {
    if (Core::leads()) {
      await_count<Core>(transfer.flags[chunk].count, exchange, awaited_host,
                        transfer.waiting.limit);
      transfer.passed[block] = exchange;
    }
    Core::sync();
    copy_chunk<Core>(transfer, chunk);
  }
}

} // namespace halograph::detail
