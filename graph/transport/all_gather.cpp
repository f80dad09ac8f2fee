#include "graph/transport/all_gather.hpp"

#include "graph/context/parts.hpp"
#include "graph/program/copy.hpp"
#include "graph/program/recorder.hpp"
#include "graph/transport/ipc_windows.hpp"

#include <climits>

namespace halograph::detail {

const IpcChannel& AllGather::channel() {
  if (!channel_) {
    std::vector<IpcChannel::Partner> everyone(static_cast<std::size_t>(context_.size()));
    for (int rank = 0; rank < context_.size(); ++rank) {
      everyone[rank] = {rank, most_by_ipc};
    }
    channel_.emplace(context_, everyone);
  }
  return *channel_;
}

Buffer AllGather::record(Program& program, const Buffer& mine) {
  const auto ranks = static_cast<std::size_t>(context_.size());
  if (ranks == 1) {
    return mine;
  }
  Recorder& recorder = recorder_of(program);
  require(!recorder.domain_local(), "a domain-local solver cannot use a global sum");
  const std::size_t bytes = mine.size();
  require(bytes <= INT_MAX / ranks, "too large: an all-reduce is limited to 2 GiB in all");
  Buffer all = all_.get(context_, bytes * ranks);
  if (ipc_windows_of(context_).reach_all() && bytes <= most_by_ipc) {
    channel().record(program, IpcChannel::Way::send, mine, 0, bytes);
    channel().record(program, IpcChannel::Way::receive, all, bytes, bytes);
  } else if (storage_of(all).on_gpu()) {
    const Buffer staging = staging_.get(context_, bytes + all.size(), Memory::host);
    const Gather staged{.mine = staging.slice(0, bytes), .all = staging.slice(bytes, all.size())};
    record_copy(program, staged.mine, mine);
    recorder.add(staged);
    record_copy(program, all, staged.all);
  } else {
    recorder.add(Gather{.mine = mine, .all = all});
  }
  return all;
}

} // namespace halograph::detail
