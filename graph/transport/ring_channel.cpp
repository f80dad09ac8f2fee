#include "graph/transport/ring_channel.hpp"

#include "graph/context/parts.hpp"
#include "graph/machine/gpus.hpp"
#include "graph/program/recorder.hpp"
#include "graph/transport/host_core.hpp"

#include <algorithm>
#include <utility>

namespace halograph::detail {
namespace {

std::size_t largest_of(const std::vector<MpiMessage>& messages) {
  const auto size = [](const MpiMessage& message) { return message.bytes.size(); };
  return size(std::ranges::max(messages, {}, size));
}

} // namespace

RingChannel::Lane::Lane(const Context& context, const Way& given)
    : device(given.device), ring(given.ring),
      pieces(context, given.messages.size() * sizeof(RingPiece), Memory::host),
      counts(context, RingWay::blocks * sizeof(RingCounts), Memory::host),
      way{.device = address_of(device),
          .pieces = address_of<RingPiece>(pieces),
          .count = static_cast<std::uint32_t>(given.messages.size()),
          .ring = address_of(ring),
          .slots = static_cast<std::uint32_t>(ring.size() / largest_of(given.messages)),
          .slot_bytes = largest_of(given.messages),
          .counts = address_of<RingCounts>(counts)},
      messages(given.messages) {
  std::size_t offset = 0;
  for (std::uint32_t p = 0; p < way.count; ++p) {
    const std::size_t bytes = messages[p].bytes.size();
    address_of<RingPiece>(pieces)[p] = {std::exchange(offset, offset + bytes), bytes};
    messages[p].bytes = {way.ring + p % way.slots * way.slot_bytes, bytes};
  }
}

std::uint32_t RingChannel::Lane::copied() const {
  std::uint32_t least = way.count;
  for (RingCounts& block : std::span(way.counts, RingWay::blocks)) {
    least = std::min(least, HostCore::acquire(block.copied.count) - before);
  }
  return least;
}

std::uint32_t RingChannel::Lane::started() const {
  return ended + static_cast<std::uint32_t>(pending.size());
}

void RingChannel::Lane::allow(std::uint32_t up_to) const {
  for (RingCounts& block : std::span(way.counts, RingWay::blocks)) {
    HostCore::release(block.allowed.count, before + std::min(up_to, way.count));
  }
}

bool RingChannel::Lane::retire() {
  if (pending.empty()) {
    return false;
  }
  pending.front().test();
  if (!pending.front().is_done()) {
    return false;
  }
  pending.pop_front();
  ++ended;
  return true;
}

RingChannel::RingChannel(const Context& context, const Way& out, const Way& in)
    : out_(context, out), in_(context, in) {
  out_.allow(out_.way.slots);
}

RingTransfer RingChannel::transfer(Waiting waiting) const {
  return {out_.way, in_.way, waiting.on_host()};
}

void RingChannel::record(Program& program, const Buffer& guard) {
  Recorder& recorder = recorder_of(program);
  Codelet codelet{.name = "communicate",
                  .accesses = {{out_.device, Mode::read},
                               {in_.device, Mode::write},
                               {out_.ring, Mode::write},
                               {in_.ring, Mode::write},
                               {guard, Mode::read}}};
  codelet.cuda = [=, this, waiting = waiting_in(recorder.context()),
                  gpus = gpus_of(recorder.context())](const Operands& at, CudaQueue& queue) {
    gpus->launch(transfer(waiting.guarded_by(at.get<std::int32_t>(guard))), queue);
  };
  recorder.add(std::move(codelet), Contact::waits, shared_from_this());
}

bool RingChannel::advance(const Communicator& communicator) {
  const std::uint32_t ready = out_.copied();
  if (ready == 0) { // the last exchange's kernel may still be reading its ring
    return false;
  }
  // One message at a time, since within a node MPI may copy it before it returns.
  bool moved = false;
  if (const std::uint32_t p = in_.started();
      p < std::min(in_.copied() + in_.way.slots, in_.way.count)) {
    in_.pending.push_back(communicator.begin({}, {&in_.messages[p], 1}));
    moved = true;
  }
  if (const std::uint32_t p = out_.started(); p < ready) {
    out_.pending.push_back(communicator.begin({&out_.messages[p], 1}, {}));
    out_.pending.back().send_next();
    moved = true;
  }
  if (in_.retire()) {
    in_.allow(std::min(in_.ended, in_.way.count - 1));
    moved = true;
  }
  if (out_.retire()) {
    out_.allow(out_.ended + out_.way.slots);
    moved = true;
  }
  // The last piece is held back until here, so after the kernel MPI has done with both rings.
  if (in_.ended == in_.way.count && out_.ended == out_.way.count) {
    in_.allow(in_.way.count);
    for (Lane* lane : {&in_, &out_}) {
      lane->before += std::exchange(lane->ended, 0);
    }
    out_.allow(out_.way.slots);
  }
  return moved;
}

bool RingChannel::is_open() const {
  return !out_.pending.empty() || !in_.pending.empty();
}

std::set<int> RingChannel::missing() const {
  std::set<int> peers;
  for (const Lane* lane : {&in_, &out_}) {
    if (!lane->pending.empty()) {
      peers.merge(lane->pending.front().missing());
    }
  }
  return peers;
}

} // namespace halograph::detail
