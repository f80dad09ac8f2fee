#include "graph/transport/all_gather.hpp"

#include "graph/context/parts.hpp"
#include "graph/program/copy.hpp"
#include "graph/program/recorder.hpp"
#include "graph/transport/ipc_windows.hpp"
#include "graph/transport/relay.hpp"
#include "graph/transport/relay_channel.hpp"

#include <climits>

namespace halograph::detail {

const IpcChannel& AllGather::ipc_channel() {
  if (!ipc_channel_) {
    std::vector<IpcChannel::Partner> everyone(static_cast<std::size_t>(context_.size()));
    for (int rank = 0; rank < context_.size(); ++rank) {
      everyone[rank] = {rank, most_by_ipc};
    }
    ipc_channel_.emplace(context_, everyone);
  }
  return *ipc_channel_;
}

RelayChannel& AllGather::relay_channel(std::size_t bytes, std::size_t all_bytes, Merge merge) {
  std::shared_ptr<RelayChannel>& channel = relay_channels_[merge][bytes];
  if (!channel) {
    const Participant self{context_.rank(), context_.size(), relay_of(context_)->next_tags()};
    std::shared_ptr<RelayChannel> made;
    context_.collectively([&] {
      const Buffer mine(context_, bytes, Memory::host);
      const Buffer all(context_, all_bytes, Memory::host);
      made = std::make_shared<RelayChannel>(
          context_, 0, RelayChannel::Way{mine, true}, RelayChannel::Way{all, true},
          phases_of(self, Region::of(mine).bytes(), Region::of(all).bytes(), merge));
    });
    channel = made;
  }
  return *channel;
}

Buffer AllGather::record(Program& program, const Buffer& mine, Merge merge, const Buffer& guard) {
  const auto ranks = static_cast<std::size_t>(context_.size());
  if (ranks == 1) {
    return mine;
  }
  Recorder& recorder = recorder_of(program);
  require(!recorder.domain_local(), "a domain-local solver cannot use a global sum");
  const std::size_t bytes = mine.size();
  const bool by_ipc = ipc_windows_of(context_).reach_all() && bytes <= most_by_ipc;
  const std::size_t copies = by_ipc || merge == nullptr ? ranks : 1;
  require(bytes <= INT_MAX / copies, "too large: an all-reduce is limited to 2 GiB in all");
  Buffer all = all_.get(context_, bytes * copies);
  if (by_ipc) {
    ipc_channel().record(program, Contact::sends, {mine, 0, bytes}, guard);
    ipc_channel().record(program, Contact::waits, {all, bytes, bytes}, guard);
  } else if (recorder.relays()) {
    RelayChannel& channel = relay_channel(bytes, all.size(), merge);
    channel.record_send(program, mine, guard);
    channel.record_receive(program, "gather", all, guard);
  } else if (storage_of(all).on_gpu()) {
    const Buffer staging = staging_.get(context_, bytes + all.size(), Memory::host);
    const Gather staged{staging.slice(0, bytes), staging.slice(bytes, all.size()), merge};
    record_copy(program, staged.mine, mine);
    recorder.add(staged);
    record_copy(program, all, staged.all);
  } else {
    recorder.add(Gather{mine, all, merge});
  }
  return all;
}

} // namespace halograph::detail
