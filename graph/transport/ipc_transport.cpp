// Between the ranks of a node, kernels write into the neighbour's memory: CUDA IPC on GPUs, and
// POSIX shared memory on CPUs.

#include "graph/program/recorder.hpp"
#include "graph/transport/ipc_channel.hpp"
#include "graph/transport/transport.hpp"

#include <algorithm>

namespace halograph::detail {
namespace {

/// One for each neighbour, since the windows lie on each rank's first GPU.
std::vector<FaceBundle> bundles_by_rank(const std::vector<HaloFace*>& faces) {
  std::vector<FaceBundle> joined;
  for (const FaceBundle& bundle : bundles_of(faces)) {
    if (joined.empty() || joined.back().faces[0]->peer != bundle.faces[0]->peer) {
      joined.emplace_back();
    }
    std::ranges::copy(bundle.faces, std::back_inserter(joined.back().faces));
    joined.back().bytes += bundle.bytes;
  }
  return joined;
}

class IpcTransport final : public Transport {
public:
  IpcTransport(const Context& context, const FaceList& faces) {
    const std::vector<FaceBundle> sent = bundles_by_rank(faces.sends);
    const std::vector<FaceBundle> received = bundles_by_rank(faces.receives);
    for (const FaceBundle& bundle : sent) {
      stride_ = std::max(stride_, bundle.bytes);
    }
    context.collectively([&] {
      outgoing_ = Buffer(context, sent.size() * stride_);
      incoming_ = Buffer(context, sent.size() * stride_);
    });
    std::vector<IpcChannel::Partner> partners;
    for (std::size_t i = 0; i < sent.size(); ++i) {
      partners.push_back({sent[i].faces[0]->peer, sent[i].bytes});
      sent[i].place_in(outgoing_.slice(i * stride_, stride_));
      received.at(i).place_in(incoming_.slice(i * stride_, stride_));
    }
    channel_ = std::make_unique<IpcChannel>(context, partners);
  }

  void record_send(Program& program) const override {
    channel_->record(program, Contact::sends, {outgoing_, stride_, stride_},
                     recorder_of(program).guard());
  }
  void record_wait(Program& program) const override {
    channel_->record(program, Contact::waits, {incoming_, stride_, stride_},
                     recorder_of(program).guard());
  }

private:
  std::size_t stride_ = 0; ///< from one neighbour's faces to the next's
  Buffer outgoing_;
  Buffer incoming_;
  std::unique_ptr<IpcChannel> channel_;
};

} // namespace

std::unique_ptr<Transport> make_ipc_transport(const Context& context, const FaceList& faces) {
  return std::make_unique<IpcTransport>(context, faces);
}

} // namespace halograph::detail
