#pragma once

#include "graph/program/dag.hpp"
#include "graph/transport/ipc_channel.hpp"
#include "graph/transport/policies.hpp"

#include <halograph/graph/program.hpp>

#include <optional>
#include <vector>

namespace halograph::detail {

/// Bytes for or from a rank, which may be this one. Both ends give the same values but for `peer`.
struct Shipment {
  int peer = 0;
  int tag = 0; ///< tells the shipments between two ranks apart
  std::size_t bytes = 0;
  int from_gpu = 0; ///< among the sender's
  int to_gpu = 0;   ///< among the receiver's
};

struct Shipments {
  std::vector<Shipment> sends;
  std::vector<Shipment> receives;
};

/// Buffers that codelets fill, buffers that others then read, and the transport between them.
///
/// The policy decides where they lie. Shipments for one rank travel together. With `peer`, the two
/// ends of one that stays in this process are the same bytes, so the program's edges deliver it;
/// those for other ranks within reach go by channel, and must be as large in both directions.
class Exchange {
public:
  /// Collective.
  Exchange(const Context& context, const Shipments& shipments, Transport transport);

  /// In the order of the shipments, and aligned to 16 bytes.
  [[nodiscard]] const std::vector<Buffer>& outgoing() const { return outgoing_; }
  [[nodiscard]] const std::vector<Buffer>& incoming() const { return incoming_; }

  /// What is recorded between these two overlaps the transport.
  void record_start(Program& program) const;
  void record_finish(Program& program) const;

private:
  void lay_out_local(const Context& context, const Shipments& shipments);
  [[nodiscard]] std::vector<IpcChannel::Partner> lay_out_mail(const Context& context,
                                                              const Shipments& shipments);
  void lay_out_messages(const Context& context, const Shipments& shipments, Policy policy);

  std::vector<Buffer> outgoing_;
  std::vector<Buffer> incoming_;
  Messages messages_;
  std::optional<IpcChannel> channel_;
  Buffer outbox_;
  Buffer inbox_;
  std::size_t mail_stride_ = 0;
};

} // namespace halograph::detail
