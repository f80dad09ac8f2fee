// `basic` and the three zero-copy policies, from inside a graph. Each GPU has a `RelayChannel` for
// all its faces, which lie end to end in one buffer each way. Large ones under `basic` have a
// `RingChannel` instead.

#include "graph/context/parts.hpp"
#include "graph/machine/gpus.hpp"
#include "graph/program/recorder.hpp"
#include "graph/transport/relay.hpp"
#include "graph/transport/relay_channel.hpp"
#include "graph/transport/ring_channel.hpp"
#include "graph/transport/staging.hpp"
#include "graph/transport/transport.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace halograph::detail {
namespace {

/// The size of the messages that a bundle of `bytes` is cut into, so that one is copied while MPI
/// moves another.
std::size_t piece_bytes_for(std::size_t bytes, Sides sides) {
  if (sides.send == Side::mapped && sides.receive == Side::mapped) {
    return std::size_t{1} << 30; // within what MPI can count
  }
  // Below 48 kB, another message costs more than it hides.
  constexpr std::size_t page = 4 << 10;
  const std::size_t pieces = std::clamp<std::size_t>(bytes / (48 << 10), 1, 8);
  return std::min<std::size_t>(((bytes - 1) / (pieces * page) + 1) * page, 1 << 20);
}

/// A GPU's faces in one direction.
struct Pieces {
  RelayChannel::Way way;
  Buffer device; ///< if it is staged
  std::vector<Message> messages;
};

Pieces pieces_of(const Context& context, int gpu, const std::vector<HaloFace*>& faces, Side side,
                 Sides sides, int first_tag) {
  static_assert(max_gpus * max_gpus <= Relay::tags_each);
  // By direction, so that a rank's neighbours send in the order in which it copies. Then by rank,
  // which makes the one order that a `RingChannel` needs.
  std::vector<FaceBundle> bundles = bundles_of(faces);
  std::ranges::sort(bundles, {}, [](const FaceBundle& bundle) {
    const HaloFace& face = *bundle.faces[0];
    return std::tuple(face.tag, face.peer, face.from_gpu, face.to_gpu);
  });
  std::size_t bytes = 0;
  for (const FaceBundle& bundle : bundles) {
    bytes += bundle.bytes;
  }
  const Buffer host(context, bytes, Memory::host);
  const Buffer device = side == Side::staged ? buffer_on(context, gpu, bytes) : Buffer();
  const Buffer& used = device ? device : host;
  Pieces pieces{.way = {host, side == Side::staged}, .device = device, .messages = {}};
  std::size_t offset = 0;
  for (const FaceBundle& bundle : bundles) {
    const HaloFace& face = *bundle.faces[0];
    bundle.place_in(used.slice(offset, bundle.bytes));
    const std::size_t most = piece_bytes_for(bundle.bytes, sides);
    for (const std::size_t end = offset + bundle.bytes; offset < end;) {
      const std::size_t size = std::min(most, end - offset);
      pieces.messages.push_back({.buffer = used.slice(offset, size),
                                 .peer = face.peer,
                                 .tag = first_tag + face.from_gpu * max_gpus + face.to_gpu,
                                 .staging = device ? host.slice(offset, size) : Buffer()});
      offset += size;
    }
  }
  return pieces;
}

/// Null unless both ways are staged, and larger than a ring.
std::shared_ptr<RingChannel> ring_for(const Context& context, const Pieces& out, const Pieces& in) {
  // Enough to keep a network busy, and little enough for the share of a cache that devices write.
  constexpr std::size_t ring_bytes = 2 << 20;
  if (std::min(out.device.size(), in.device.size()) <= ring_bytes) {
    return nullptr;
  }
  const auto way = [&](const Pieces& pieces) {
    return RingChannel::Way{pieces.device, pieces.way.host.slice(0, ring_bytes),
                            for_mpi(pieces.messages)};
  };
  return std::make_shared<RingChannel>(context, way(out), way(in));
}

class RelayTransport final : public Transport {
public:
  RelayTransport(const Context& context, const FaceList& faces, Sides sides) {
    const int first_tag = relay_of(context)->next_tags();
    std::map<int, FaceList> by_gpu{{0, {}}}; // a rank with no faces still takes its turn
    for (HaloFace* face : faces.sends) {
      by_gpu[face->from_gpu].sends.push_back(face);
    }
    for (HaloFace* face : faces.receives) {
      by_gpu[face->to_gpu].receives.push_back(face);
    }
    for (const auto& [gpu, own] : by_gpu) {
      const Pieces out = pieces_of(context, gpu, own.sends, sides.send, sides, first_tag);
      const Pieces in = pieces_of(context, gpu, own.receives, sides.receive, sides, first_tag);
      // Among several GPUs, one's ring could hold up a signal that another's needs to start.
      ring_ = by_gpu.size() == 1 ? ring_for(context, out, in) : nullptr;
      if (!ring_) {
        const Phase phase{for_mpi(out.messages), for_mpi(in.messages)};
        shares_.push_back(
            {std::make_shared<RelayChannel>(context, gpu, out.way, in.way, std::vector{phase}),
             out.device, in.device});
      }
      std::ranges::copy(out.messages, std::back_inserter(messages_.sends));
      std::ranges::copy(in.messages, std::back_inserter(messages_.receives));
      bytes_ += out.way.host.size();
    }
  }

  void record_send(Program& program) const override {
    Recorder& recorder = recorder_of(program);
    if (!recorder.relays()) {
      recorder.add(messages_);
      return;
    }
    recorder.fence();
    for (const Share& share : shares_) {
      share.channel->record_send(program, share.outgoing, recorder.guard());
    }
    if (is_in_line()) {
      recorder.fence();
    }
  }

  void record_wait(Program& program) const override {
    Recorder& recorder = recorder_of(program);
    if (!recorder.relays()) {
      return;
    }
    if (is_in_line()) {
      recorder.fence();
    }
    for (const Share& share : shares_) {
      share.channel->record_receive(program, "communicate", share.incoming, recorder.guard());
    }
    if (ring_) {
      ring_->record(program, recorder.guard());
    }
  }

private:
  /// A fork and a join in a graph take longer than copying this much.
  [[nodiscard]] bool is_in_line() const { return bytes_ <= (128 << 10); }

  /// One GPU's.
  struct Share {
    std::shared_ptr<RelayChannel> channel;
    Buffer outgoing;
    Buffer incoming;
  };

  std::vector<Share> shares_;
  std::shared_ptr<RingChannel> ring_; ///< in their place
  Messages messages_{
      .sends = {}, .receives = {}, .plain = true}; ///< the same, for a program that is no graph
  std::size_t bytes_ = 0;
};

} // namespace

std::unique_ptr<Transport> make_relay_transport(const Context& context, const FaceList& faces,
                                                Policy policy) {
  return std::make_unique<RelayTransport>(context, faces, sides_of(policy));
}

} // namespace halograph::detail
