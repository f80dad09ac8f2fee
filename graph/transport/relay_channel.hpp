#pragma once

#include "graph/mpi/collectives.hpp"
#include "graph/program/contact.hpp"
#include "graph/transport/cache_hints.hpp"
#include "graph/transport/relay.hpp"
#include "graph/transport/relay_protocol.hpp"

#include <halograph/graph/program.hpp>

#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

namespace halograph::detail {

/// One GPU's share of an exchange through MPI that a graph starts and waits for. This is the host's
/// side, and relay_protocol.hpp has the GPU's.
///
/// Receives are posted when this rank's own first chunk is ready. So the bytes that they overwrite
/// have been read, and nothing is left with MPI between two exchanges.
class RelayChannel final : public Relayed, public std::enable_shared_from_this<RelayChannel> {
public:
  /// The bytes that go one way, a multiple of 16.
  struct Way {
    Buffer host; ///< what MPI is given
    bool staged; ///< whether it is a copy of a buffer on the device, or other kernels use it too
  };

  /// The sends of `phases` lie in `out.host`, and the receives in `in.host`. If there is one phase
  /// with no `then`, both lists are in the order of their addresses, and each message is copied as
  /// soon as it can be.
  RelayChannel(const Context& context, int gpu, const Way& out, const Way& in,
               std::vector<Phase> phases);

  /// `from` and `to` are the device's buffers of the staged ways. A receive must follow each send
  /// before the next. `guard` is as for an `IpcChannel`.
  void record_send(Program& program, const Buffer& from, const Buffer& guard) {
    record(program, Contact::sends, "send", from, guard);
  }
  void record_receive(Program& program, const char* name, const Buffer& to, const Buffer& guard) {
    record(program, Contact::waits, name, to, guard);
  }

  /// What one of its two kernels is given.
  [[nodiscard]] RelayTransfer transfer(Contact contact, std::byte* device, Waiting waiting) const;

  bool advance(const Communicator& communicator) override;
  [[nodiscard]] bool is_open() const override { return pending_.has_value(); }
  [[nodiscard]] std::set<int> missing() const override {
    return pending_ ? pending_->missing() : std::set<int>();
  }

private:
  /// All that belongs to one of the two kernels.
  struct Lane {
    Lane(const Context& context, int gpu, const Way& way, bool sending);

    Buffer host;
    RelayChunks chunks;
    Buffer passed;
    Buffer flag_memory;
    std::span<RelayFlag> flags;
    std::size_t raised = 0; ///< of those, in the present exchange
  };

  void record(Program& program, Contact contact, const char* name, const Buffer& device,
              const Buffer& guard);

  [[nodiscard]] bool is_ready(const MpiMessage& send) const;
  void report_early_arrivals(const PendingMessages& pending);
  void report_arrived(std::size_t chunks);
  void end_phase(const Communicator& communicator);

  Lane out_;
  Lane in_;
  std::vector<Phase> phases_;
  CacheHints hints_;

  std::uint32_t exchange_ = 1; ///< the present one, as are the rest
  std::size_t phase_ = 0;
  std::size_t early_arrivals_ = 0;
  std::optional<PendingMessages> pending_;
};

} // namespace halograph::detail
