#pragma once

// How a node of `Messages` is carried out, whichever executor does it and on whichever device.

#include "graph/mpi/communicator.hpp"
#include "graph/program/dag.hpp"

namespace halograph::detail {

/// What MPI is given.
inline const Buffer& mpi_buffer(const Message& message) {
  return message.staging ? message.staging : message.buffer;
}

inline std::vector<MpiMessage> for_mpi(const std::vector<Message>& messages) {
  std::vector<MpiMessage> all;
  all.reserve(messages.size());
  for (const Message& message : messages) {
    all.push_back({Region::of(mpi_buffer(message)).bytes(), message.peer, message.tag});
  }
  return all;
}

/// Between a message's buffer and its staging.
struct StagingCopy {
  Region to;
  Region from;
  int gpu;
  std::optional<std::size_t> send; ///< which one waits for it; none for a receive
};

/// Calls `start(copy)` for each staged send, and then `exchange(has_arrived)`. That gives the
/// messages to MPI, each send after its copy, and calls `has_arrived(i)` as soon as a copy out of
/// receive i may be started.
template <class Start, class Exchange>
void exchange_staged(const Messages& messages, const Start& start, const Exchange& exchange) {
  const auto stage = [&](const Message& message, std::optional<std::size_t> send) {
    if (message.staging) {
      const Region device = Region::of(message.buffer);
      const Region host = Region::of(message.staging);
      start(StagingCopy{send ? host : device, send ? device : host,
                        device.storage->gpu().value_or(0), send});
    }
  };
  for (std::size_t i = 0; i < messages.sends.size(); ++i) {
    stage(messages.sends[i], i);
  }
  exchange([&](std::size_t i) { stage(messages.receives[i], std::nullopt); });
}

inline void copy_on_host(const StagingCopy& copy) {
  std::ranges::copy(copy.from.bytes(), copy.to.bytes().begin());
}

} // namespace halograph::detail
