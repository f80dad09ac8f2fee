#include "graph/transport/ipc_channel.hpp"

#include "graph/context/parts.hpp"
#include "graph/machine/gpus.hpp"
#include "graph/program/recorder.hpp"
#include "graph/transport/host_core.hpp"
#include "graph/transport/ipc_windows.hpp"

namespace halograph::detail {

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

void IpcChannel::record(Program& program, Contact contact, const Local& local,
                        const Buffer& guard) const {
  const bool sending = contact == Contact::sends;
  Recorder& recorder = recorder_of(program);
  const Context& context = recorder.context();
  const Buffer& lanes = sending ? sending_ : receiving_;
  const auto items = static_cast<int>(lanes.size() / sizeof(IpcLane)) * IpcLane::chunks;
  const auto bind = [=, waiting = waiting_in(context), kept = window_](const Operands& at) {
    return IpcTransfer{.lanes = at.get<IpcLane>(lanes),
                       .items = items,
                       .local = at.get<std::byte>(local.buffer),
                       .stride = local.stride,
                       .bytes = local.bytes,
                       .sending = sending,
                       .waiting = waiting.guarded_by(at.get<std::int32_t>(guard))};
  };
  Codelet codelet{.name = sending ? "send" : "receive",
                  .accesses = {{local.buffer, sending ? Mode::read : Mode::write},
                               {lanes, Mode::read_write},
                               {guard, Mode::read}},
                  .items = items};
  codelet.cpu = [bind](const Operands& at, Range range) {
    const IpcTransfer transfer = bind(at);
    for (auto item = static_cast<int>(range.begin); item < range.end; ++item) {
      move_chunk<HostCore>(transfer, item);
    }
  };
  codelet.cuda = [bind, gpus = gpus_of(context)](const Operands& at, CudaQueue& queue) {
    gpus->launch(bind(at), queue);
  };
  recorder.add(std::move(codelet), contact);
}

} // namespace halograph::detail
