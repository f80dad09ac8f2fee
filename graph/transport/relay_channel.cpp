#include "graph/transport/relay_channel.hpp"

#include "graph/context/parts.hpp"
#include "graph/machine/gpus.hpp"
#include "graph/mpi/communicator.hpp"
#include "graph/program/recorder.hpp"
#include "graph/transport/host_core.hpp"

#include <algorithm>
#include <utility>

namespace halograph::detail {
namespace {

/// The host writes the count, and the GPU the flags after it, so they share no cache line.
constexpr std::size_t count_words = 32;

RelayChunks chunks_of(const RelayChannel::Way& way) {
  if (!way.staged || way.host.size() == 0) {
    return {};
  }
  const std::size_t bytes = way.host.size();
  const std::size_t each = bytes <= (128 << 10) ? 4096 : 16384;
  const auto count = static_cast<int>((bytes - 1) / each + 1);
  return {bytes, each, count, std::min(count, 16)};
}

std::byte* address_of(const Buffer& buffer) {
  return Region::of(buffer).bytes().data();
}

} // namespace

RelayChannel::RelayChannel(const Context& context, int gpu, Way out, Way in,
                           std::vector<Phase> phases)
    : out_(std::move(out)), in_(std::move(in)), out_chunks_(chunks_of(out_)),
      in_chunks_(chunks_of(in_)), phases_(std::move(phases)),
      counts_(buffer_on(context, gpu, sizeof(RelayCounts))),
      flags_(context,
             (count_words + static_cast<std::size_t>(out_chunks_.count)) * sizeof(std::uint32_t),
             Memory::host),
      arrived_(static_cast<std::uint32_t*>(static_cast<void*>(address_of(flags_)))),
      ready_(arrived_ + count_words) {}

RelayTransfer RelayChannel::transfer(Contact contact, std::byte* device, Waiting waiting) const {
  const bool sending = contact == Contact::sends;
  waiting.limit.nanoseconds *= 2; // the host can name a rank, so it should be the first to give up
  return {.to = sending ? address_of(out_.host) : device,
          .from = sending ? device : address_of(in_.host),
          .chunks = sending ? out_chunks_ : in_chunks_,
          .flags = sending ? ready_ : arrived_,
          .counts = static_cast<RelayCounts*>(static_cast<void*>(address_of(counts_))),
          .sending = sending,
          .waiting = waiting};
}

void RelayChannel::record(Program& program, Contact contact, const char* name, const Buffer& device,
                          const Buffer& guard) {
  Recorder& recorder = recorder_of(program);
  // From the one kernel to the other, MPI has both of the host's buffers.
  Codelet codelet{.name = name,
                  .accesses = {{counts_, Mode::read_write},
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
  const auto end =
      static_cast<std::size_t>(std::to_address(send.bytes.end()) - address_of(out_.host));
  return ready_chunks_ == out_chunks_.count ||
         end <= static_cast<std::size_t>(ready_chunks_) * out_chunks_.each;
}

void RelayChannel::report_arrived(int chunks) const {
  HostCore::release(*arrived_, exchanges_ * static_cast<std::uint32_t>(in_chunks_.count) +
                                   static_cast<std::uint32_t>(chunks));
}

void RelayChannel::report_early_arrivals(const PendingMessages& pending) {
  const std::vector<MpiMessage>& receives = phases_[0].receives;
  if (phases_.size() > 1 || phases_[0].then || in_chunks_.count == 1) {
    return;
  }
  std::size_t bytes = 0;
  for (; early_arrivals_ < receives.size() && pending.has_arrived(early_arrivals_);
       ++early_arrivals_) {
    bytes = static_cast<std::size_t>(std::to_address(receives[early_arrivals_].bytes.end()) -
                                     address_of(in_.host));
  }
  if (bytes > 0) {
    report_arrived(std::min(static_cast<int>(bytes / in_chunks_.each), in_chunks_.count - 1));
  }
}

bool RelayChannel::advance(const Communicator& communicator) {
  const int ready_before = ready_chunks_;
  while (ready_chunks_ < out_chunks_.count &&
         HostCore::acquire(ready_[ready_chunks_]) == exchanges_ + 1) {
    ++ready_chunks_;
  }
  if (ready_chunks_ == 0) {
    return false;
  }
  const Phase& phase = phases_[phase_];
  if (!pending_) {
    pending_ = communicator.begin(phase.sends, phase.receives);
  }
  bool moved = ready_chunks_ > ready_before;
  if (pending_->sent() < phase.sends.size() && is_ready(phase.sends[pending_->sent()])) {
    pending_->send_next();
    moved = true;
  }
  const bool has_news = !pending_->test().empty();
  if (!pending_->is_done() || ready_chunks_ < out_chunks_.count) {
    if (has_news) {
      report_early_arrivals(*pending_);
    }
    return moved || has_news;
  }
  if (phase.then) {
    phase.then();
  }
  if (++phase_ < phases_.size()) {
    pending_ = communicator.begin(phases_[phase_].sends, phases_[phase_].receives);
    return true;
  }
  report_arrived(in_chunks_.count);
  pending_.reset();
  ++exchanges_;
  ready_chunks_ = 0;
  phase_ = 0;
  early_arrivals_ = 0;
  return true;
}

} // namespace halograph::detail
