#pragma once

#include "graph/context/storage.hpp"
#include "graph/transport/ipc_channel.hpp"
#include "graph/util/merge.hpp"

#include <halograph/graph/program.hpp>

#include <map>
#include <memory>
#include <optional>

namespace halograph::detail {

class RelayChannel;

/// Gives all ranks every rank's terms of a reduction: by IPC if each is within reach of every other
/// and the bytes are few, and else by MPI.
class AllGather {
public:
  static constexpr std::size_t most_by_ipc = 128 << 10;

  explicit AllGather(Context context) : context_(std::move(context)) {}

  /// `mine` is a multiple of 16 bytes. The result has those of all ranks, end to end, and lasts
  /// until the next gather. With `merge`, MPI merges them into one on the way, in O(log ranks)
  /// steps, and `mine` may be spoilt. While `guard` is zero, the result may be left as it is.
  /// Collective.
  [[nodiscard]] Buffer record(Program& program, const Buffer& mine, Merge merge,
                              const Buffer& guard);

private:
  [[nodiscard]] const IpcChannel& ipc_channel();
  [[nodiscard]] RelayChannel& relay_channel(std::size_t bytes, std::size_t all_bytes, Merge merge);

  Context context_;
  Scratch all_;
  Scratch staging_;
  std::optional<IpcChannel> ipc_channel_;
  std::map<Merge, std::map<std::size_t, std::shared_ptr<RelayChannel>>>
      relay_channels_; ///< by bytes
};

} // namespace halograph::detail
