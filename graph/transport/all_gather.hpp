#pragma once

#include "graph/context/storage.hpp"
#include "graph/transport/ipc_channel.hpp"

#include <halograph/graph/program.hpp>

#include <optional>

namespace halograph::detail {

/// Lays every rank's bytes end to end, on all ranks: by IPC if each is within reach of every
/// other and the bytes are few, and else by MPI.
class AllGather {
public:
  static constexpr std::size_t most_by_ipc = 128 << 10;

  explicit AllGather(Context context) : context_(std::move(context)) {}

  /// `mine` is a multiple of 16 bytes. The result lasts until the next gather. Collective.
  [[nodiscard]] Buffer record(Program& program, const Buffer& mine);

private:
  [[nodiscard]] const IpcChannel& channel();

  Context context_;
  Scratch all_;
  Scratch staging_;
  std::optional<IpcChannel> channel_;
};

} // namespace halograph::detail
