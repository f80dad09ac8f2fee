#include "graph/transport/halo_exchange.hpp"

#include "graph/program/recorder.hpp"

#include <algorithm>
#include <climits>
#include <tuple>

namespace halograph::detail {
namespace {

/// A staged message is cut at about this size, so that one piece is copied while MPI moves another.
constexpr std::size_t piece_bytes = 256 << 10;

constexpr std::size_t padded(std::size_t bytes) {
  return (bytes + 15) / 16 * 16;
}

/// Shipments that lie one after another in a buffer.
struct Parcel {
  Shipment first;
  std::vector<std::size_t> members = {};
  std::size_t bytes = 0;
};

/// Bundles the shipments that `is_taken`, alike at both ends. A parcel ends once it has `enough`.
template <class Predicate>
std::vector<Parcel> parcels_of(const std::vector<Shipment>& shipments, Predicate is_taken,
                               std::size_t enough = SIZE_MAX) {
  const auto route = [](const Shipment& s) { return std::tuple(s.peer, s.from_gpu, s.to_gpu); };
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < shipments.size(); ++i) {
    if (is_taken(i)) {
      order.push_back(i);
    }
  }
  std::ranges::sort(
      order, {}, [&](std::size_t i) { return std::pair(route(shipments[i]), shipments[i].tag); });
  std::vector<Parcel> parcels;
  for (const std::size_t i : order) {
    if (parcels.empty() || route(parcels.back().first) != route(shipments[i]) ||
        parcels.back().bytes >= enough) {
      parcels.push_back({shipments[i]});
    }
    parcels.back().members.push_back(i);
    parcels.back().bytes += padded(shipments[i].bytes);
  }
  return parcels;
}

/// Gives each member of `parcel` its slice of `whole`.
void share_out(const Buffer& whole, const Parcel& parcel, const std::vector<Shipment>& shipments,
               std::vector<Buffer>& slices) {
  std::size_t offset = 0;
  for (const std::size_t i : parcel.members) {
    slices[i] = whole.slice(offset, shipments[i].bytes);
    offset += padded(shipments[i].bytes);
  }
}

Message message_for(const Context& context, const Parcel& parcel, Side side, int gpu) {
  require(parcel.bytes <= INT_MAX, "a message of ", parcel.bytes,
          " bytes is past MPI's limit of 2 GiB");
  const auto on_host = [&] { return Buffer(context, parcel.bytes, Memory::host); };
  return {.buffer = side == Side::mapped ? on_host() : buffer_on(context, gpu, parcel.bytes),
          .peer = parcel.first.peer,
          .tag = parcel.first.tag,
          .staging = side == Side::staged ? on_host() : Buffer()};
}

} // namespace

Exchange::Exchange(const Context& context, const Shipments& shipments, Transport transport)
    : outgoing_(shipments.sends.size()), incoming_(shipments.receives.size()) {
  std::vector<IpcChannel::Partner> partners;
  context.collectively([&] {
    if (transport.peer) {
      lay_out_local(context, shipments);
      partners = lay_out_mail(context, shipments);
    }
    lay_out_messages(context, shipments, transport.mpi);
  });
  if (transport.peer && Internals::of(context).communicator().any(!partners.empty())) {
    channel_.emplace(context, partners);
  }
}

void Exchange::lay_out_local(const Context& context, const Shipments& shipments) {
  const auto local = [&](const std::vector<Shipment>& list) {
    return parcels_of(list, [&](std::size_t i) { return list[i].peer == context.rank(); });
  };
  const std::vector<Parcel> sent = local(shipments.sends);
  const std::vector<Parcel> received = local(shipments.receives);
  for (std::size_t i = 0; i < sent.size(); ++i) {
    const Buffer both = buffer_on(context, sent[i].first.to_gpu, sent[i].bytes);
    share_out(both, sent[i], shipments.sends, outgoing_);
    share_out(both, received.at(i), shipments.receives, incoming_);
  }
}

std::vector<IpcChannel::Partner> Exchange::lay_out_mail(const Context& context,
                                                        const Shipments& shipments) {
  const auto by_mail = [&](const std::vector<Shipment>& list) {
    return parcels_of(list, [&](std::size_t i) {
      return list[i].peer != context.rank() && Internals::of(context).windows().reach(list[i].peer);
    });
  };
  const std::vector<Parcel> sent = by_mail(shipments.sends);
  const std::vector<Parcel> received = by_mail(shipments.receives);
  if (sent.empty()) {
    return {};
  }
  mail_stride_ = std::ranges::max(sent, {}, &Parcel::bytes).bytes;
  outbox_ = Buffer(context, sent.size() * mail_stride_);
  inbox_ = Buffer(context, sent.size() * mail_stride_);
  std::vector<IpcChannel::Partner> partners;
  for (std::size_t i = 0; i < sent.size(); ++i) {
    partners.push_back({sent[i].first.peer, sent[i].bytes});
    share_out(outbox_.slice(i * mail_stride_, mail_stride_), sent[i], shipments.sends, outgoing_);
    share_out(inbox_.slice(i * mail_stride_, mail_stride_), received.at(i), shipments.receives,
              incoming_);
  }
  return partners;
}

void Exchange::lay_out_messages(const Context& context, const Shipments& shipments, Policy policy) {
  const Sides sides = sides_of(policy);
  const bool staged = sides.send == Side::staged || sides.receive == Side::staged;
  const auto the_rest = [&](const std::vector<Shipment>& list, const std::vector<Buffer>& placed) {
    return parcels_of(
        list, [&](std::size_t i) { return !placed[i]; }, staged ? piece_bytes : INT_MAX / 2);
  };
  for (const Parcel& parcel : the_rest(shipments.sends, outgoing_)) {
    messages_.sends.push_back(message_for(context, parcel, sides.send, parcel.first.from_gpu));
    share_out(messages_.sends.back().buffer, parcel, shipments.sends, outgoing_);
  }
  for (const Parcel& parcel : the_rest(shipments.receives, incoming_)) {
    messages_.receives.push_back(message_for(context, parcel, sides.receive, parcel.first.to_gpu));
    share_out(messages_.receives.back().buffer, parcel, shipments.receives, incoming_);
  }
}

void Exchange::record_start(Program& program) const {
  if (channel_) {
    channel_->record_send(program, outbox_, mail_stride_, mail_stride_);
  }
  if (!messages_.sends.empty() || !messages_.receives.empty()) {
    Internals::of(program).add(messages_);
  }
}

void Exchange::record_finish(Program& program) const {
  if (channel_) {
    channel_->record_receive(program, inbox_, mail_stride_, mail_stride_);
  }
}

} // namespace halograph::detail
