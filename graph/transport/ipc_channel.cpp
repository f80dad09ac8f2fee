#include "graph/transport/ipc_channel.hpp"

#include "graph/context/parts.hpp"
#include "graph/machine/gpus.hpp"
#include "graph/program/recorder.hpp"
#include "graph/transport/ipc_windows.hpp"

#include <atomic>
#include <cstring>
#include <thread>

namespace halograph::detail {
namespace {

/// A CPU worker, for ipc_protocol.hpp.
struct HostCore {
  static bool leads() { return true; }
  static void sync() {}

  static void copy(std::byte* to, const std::byte* from, std::size_t bytes) {
    std::memcpy(to, from, bytes);
  }

  static void release(std::uint32_t& flag, std::uint32_t count) {
    std::atomic_ref(flag).store(count, std::memory_order_release);
  }

  static std::uint32_t acquire(std::uint32_t& flag) {
    return std::atomic_ref(flag).load(std::memory_order_acquire);
  }

  static std::uint64_t nanoseconds() {
    const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
    return static_cast<std::uint64_t>(now.count());
  }

  static void relax(std::uint64_t waited) { give_way_after(std::chrono::nanoseconds(waited)); }
};

} // namespace

IpcChannel::IpcChannel(const Context& context, std::span<const Partner> partners) {
  std::vector<int> ranks;
  std::vector<std::size_t> offsets;
  std::size_t bytes = 0;
  for (const auto& [rank, capacity] : partners) {
    ranks.push_back(rank);
    offsets.push_back(bytes);
    bytes += lane_bytes(capacity);
  }
  context.wait(); // for work that may still use a window which has been given up
  window_ = ipc_windows_of(context).lease(bytes);
  const std::vector<std::size_t> theirs = communicator_of(context).trade(ranks, offsets);

  std::vector<IpcLane> out;
  std::vector<IpcLane> in;
  for (std::size_t i = 0; i < partners.size(); ++i) {
    const auto [rank, capacity] = partners[i];
    out.push_back({window_->of(rank) + theirs[i], capacity, rank, {}});
    in.push_back({window_->of(context.rank()) + offsets[i], capacity, rank, {}});
  }
  context.collectively([&] {
    sending_ = Buffer(context, std::span(out).size_bytes());
    receiving_ = Buffer(context, std::span(in).size_bytes());
    sending_.write(std::span(out));
    receiving_.write(std::span(in));
  });
}

void IpcChannel::record(Program& program, Way way, const Buffer& local, std::size_t stride,
                        std::size_t bytes) const {
  const bool sending = way == Way::send;
  Recorder& recorder = recorder_of(program);
  const Context& context = recorder.context();
  const Buffer& lanes = sending ? sending_ : receiving_;
  const auto items = static_cast<int>(lanes.size() / sizeof(IpcLane)) * IpcLane::chunks;
  const auto bind = [=, wait_limit = watchdog_of(context).wait_limit(),
                     kept = window_](const Operands& at) {
    return IpcTransfer{.lanes = at.get<IpcLane>(lanes),
                       .items = items,
                       .local = at.get<std::byte>(local),
                       .stride = stride,
                       .bytes = bytes,
                       .sending = sending,
                       .wait_limit = wait_limit};
  };
  Codelet codelet{.name = sending ? "send" : "receive",
                  .accesses = {{local, sending ? Mode::read : Mode::write},
                               {lanes, Mode::read_write},
                               {sending ? Buffer() : recorder.ordering_token(), Mode::write}},
                  .items = items,
                  .urgent = sending};
  codelet.cpu = [bind](const Operands& at, Range range) {
    const IpcTransfer transfer = bind(at);
    for (auto item = static_cast<int>(range.begin); item < range.end; ++item) {
      move_chunk<HostCore>(transfer, item);
    }
  };
  codelet.cuda = [bind, gpus = gpus_of(context)](const Operands& at, CudaQueue& queue) {
    gpus->launch(bind(at), queue);
  };
  // A rank that has to use MPI tests its loops on every trip, so then no rank may make spare ones.
  if (ipc_windows_of(context).reach_all()) {
    recorder.add_harmless(std::move(codelet));
  } else {
    recorder.add(std::move(codelet));
  }
}

} // namespace halograph::detail
