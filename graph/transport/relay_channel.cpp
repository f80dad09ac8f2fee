#include "graph/transport/relay_channel.hpp"

#include "graph/context/parts.hpp"
#include "graph/machine/gpus.hpp"
#include "graph/mpi/communicator.hpp"
#include "graph/program/recorder.hpp"
#include "graph/transport/host_core.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <memory>
#include <utility>

namespace halograph::detail {
namespace {

/// A flag rises only when all that the GPU has written before it has crossed the bus. So a sender
/// keeps little in flight, and the host can begin early.
RelayChunks chunks_of(const RelayChannel::Way& way, bool sending) {
  const std::size_t bytes = way.host.size();
  if (!way.staged || bytes == 0) {
    return {};
  }
  constexpr int most_blocks = 16;
  const std::size_t turns = sending ? 4 : 1; // of each block, at least
  const std::size_t each =
      std::clamp<std::size_t>(std::bit_floor(bytes / (turns * most_blocks)), 4 << 10, 16 << 10);
  const auto count = static_cast<int>((bytes - 1) / each + 1);
  return {bytes, each, count, std::min(count, most_blocks)};
}

/// Where `message` ends in `whole`.
std::size_t end_of(const MpiMessage& message, const Buffer& whole) {
  return static_cast<std::size_t>(std::to_address(message.bytes.end()) - address_of(whole));
}

CacheHints::Ranges within_node(const Context& context, const std::vector<MpiMessage>& messages) {
  CacheHints::Ranges ranges;
  for (const MpiMessage& message : messages) {
    if (is_on_node(context, message.peer)) {
      ranges.push_back(message.bytes);
    }
  }
  return ranges;
}

} // namespace

RelayChannel::Lane::Lane(const Context& context, int gpu, const Way& way, bool sending)
    : host(way.host), chunks(chunks_of(way, sending)),
      passed(
          buffer_on(context, gpu, static_cast<std::size_t>(chunks.blocks) * sizeof(std::uint32_t))),
      flag_memory(context, static_cast<std::size_t>(chunks.count) * sizeof(RelayFlag),
                  Memory::host),
      flags(address_of<RelayFlag>(flag_memory), static_cast<std::size_t>(chunks.count)) {}

RelayChannel::RelayChannel(const Context& context, int gpu, const Way& out, const Way& in,
                           std::vector<Phase> phases)
    : out_(context, gpu, out, true), in_(context, gpu, in, false), phases_(std::move(phases)),
      hints_(within_node(context, phases_[0].sends), within_node(context, phases_[0].receives)) {}

RelayTransfer RelayChannel::transfer(Contact contact, std::byte* device, Waiting waiting) const {
  const bool sending = contact == Contact::sends;
  const Lane& lane = sending ? out_ : in_;
  return {.to = sending ? address_of(lane.host) : device,
          .from = sending ? device : address_of(lane.host),
          .chunks = lane.chunks,
          .flags = lane.flags.data(),
          .passed = address_of<std::uint32_t>(lane.passed),
          .sending = sending,
          .waiting = waiting.on_host()};
}

void RelayChannel::record(Program& program, Contact contact, const char* name, const Buffer& device,
                          const Buffer& guard) {
  Recorder& recorder = recorder_of(program);
  // From the one kernel to the other, MPI has both of the host's buffers.
  Codelet codelet{.name = name,
                  .accesses = {{(contact == Contact::sends ? out_ : in_).passed, Mode::read_write},
                               {out_.host, Mode::read_write},
                               {in_.host, Mode::write},
                               {device, contact == Contact::sends ? Mode::read : Mode::write},
                               {guard, Mode::read}}};
  codelet.cuda = [=, this, waiting = waiting_in(recorder.context()),
                  gpus = gpus_of(recorder.context())](const Operands& at, CudaQueue& queue) {
    gpus->launch(transfer(contact, at.get<std::byte>(device),
                          waiting.guarded_by(at.get<std::int32_t>(guard))),
                 queue);
  };
  recorder.add(std::move(codelet), contact, shared_from_this());
}

bool RelayChannel::is_ready(const MpiMessage& send) const {
  return out_.raised == out_.flags.size() ||
         end_of(send, out_.host) <= out_.raised * out_.chunks.each;
}

void RelayChannel::report_arrived(std::size_t chunks) {
  for (; in_.raised < chunks; ++in_.raised) {
    HostCore::release(in_.flags[in_.raised].count, exchange_);
  }
}

void RelayChannel::report_early_arrivals(const PendingMessages& pending) {
  const std::vector<MpiMessage>& receives = phases_[0].receives;
  if (phases_.size() > 1 || phases_[0].then || in_.flags.size() == 1) {
    return;
  }
  for (; early_arrivals_ < receives.size() && pending.has_arrived(early_arrivals_);
       ++early_arrivals_) {
    const std::size_t whole = end_of(receives[early_arrivals_], in_.host) / in_.chunks.each;
    report_arrived(std::min(whole, in_.flags.size() - 1));
  }
}

void RelayChannel::end_phase(const Communicator& communicator) {
  if (phases_[phase_].then) {
    phases_[phase_].then();
  }
  if (++phase_ < phases_.size()) {
    pending_ = communicator.begin(phases_[phase_].sends, phases_[phase_].receives);
    return;
  }
  report_arrived(in_.flags.size());
  pending_.reset();
  ++exchange_;
  out_.raised = in_.raised = phase_ = early_arrivals_ = 0;
  hints_.restart();
}

bool RelayChannel::advance(const Communicator& communicator) {
  const std::size_t raised_before = out_.raised;
  while (out_.raised < out_.flags.size() &&
         HostCore::acquire(out_.flags[out_.raised].count) == exchange_) {
    ++out_.raised;
  }
  if (out_.raised == 0) {
    hints_.give_some();
    return false;
  }
  const Phase& phase = phases_[phase_];
  if (!pending_) {
    pending_ = communicator.begin(phase.sends, phase.receives);
  }
  bool moved = out_.raised > raised_before;
  if (pending_->sent() < phase.sends.size()) {
    if (!is_ready(phase.sends[pending_->sent()])) {
      return moved; // it is about to be, and an idle MPI might give up the core
    }
    pending_->send_next();
    moved = true;
  }
  const bool has_news = !pending_->test().empty();
  if (pending_->is_done() && out_.raised == out_.flags.size()) {
    end_phase(communicator);
    return true;
  }
  if (has_news) {
    report_early_arrivals(*pending_);
  }
  return moved || has_news;
}

} // namespace halograph::detail
