#pragma once

#include "graph/mpi/pending_messages.hpp"
#include "graph/transport/relay.hpp"
#include "graph/transport/ring_protocol.hpp"

#include <halograph/graph/program.hpp>

#include <deque>
#include <memory>
#include <vector>

namespace halograph::detail {

/// A large exchange through MPI, which reuses a few megabytes of host memory each way. They stay in
/// the host's last cache, and both directions cross the bus at once. ring_protocol.hpp has the
/// GPU's side.
///
/// A message waits for room at both its ends. So there must be one order of all ranks' messages
/// that each rank's sends and receives keep.
class RingChannel final : public Relayed, public std::enable_shared_from_this<RingChannel> {
public:
  struct Way {
    Buffer device;
    Buffer ring; ///< on the host, and at least as large as any message
    /// They lie end to end in `device`, so only their `bytes`' size counts. It is not empty.
    std::vector<MpiMessage> messages;
  };

  RingChannel(const Context& context, const Way& out, const Way& in);

  /// Sends and receives, so it stands where a wait would. `guard` is as for an `IpcChannel`.
  void record(Program& program, const Buffer& guard);

  /// What its kernel is given.
  [[nodiscard]] RingTransfer transfer(Waiting waiting) const;

  bool advance(const Communicator& communicator) override;
  [[nodiscard]] bool is_open() const override;
  [[nodiscard]] std::set<int> missing() const override;

private:
  /// One direction. Its counts of pieces are within the present exchange.
  struct Lane {
    Lane(const Context& context, const Way& given);

    [[nodiscard]] std::uint32_t copied() const;
    [[nodiscard]] std::uint32_t started() const;
    void allow(std::uint32_t up_to) const;
    /// Whether the oldest pending message has ended.
    bool retire();

    Buffer device;
    Buffer ring;
    Buffer pieces;
    Buffer counts;
    RingWay way;
    std::vector<MpiMessage> messages; ///< in their slots
    std::deque<PendingMessages> pending;
    std::uint32_t ended = 0;
    std::uint32_t before = 0; ///< the pieces of earlier exchanges
  };

  Lane out_;
  Lane in_;
};

} // namespace halograph::detail
