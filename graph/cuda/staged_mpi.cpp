#include "graph/cuda/staged_mpi.hpp"

#include <set>

namespace halograph::detail::cuda {
namespace {

void start_copy(const StagingCopy& copy, cudaStream_t stream) {
  const std::span to = copy.to.bytes();
  check(cudaMemcpyAsync(to.data(), copy.from.bytes().data(), to.size(), cudaMemcpyDefault, stream),
        "copying a message");
}

} // namespace

StagedMpi::StagedMpi(std::span<const Gpu> gpus, Watchdog& watchdog)
    : gpus_(gpus), watchdog_(&watchdog) {
  for (const Gpu& device : gpus) {
    const ScopedDevice current(device.number);
    // The priority lets a trace's timestamps go first.
    streams_.push_back({.out = make_stream(), .in = make_stream(-1), .arrived = make_event()});
  }
}

cudaEvent_t StagedMpi::copy_out(const StagingCopy& copy, std::size_t earlier, cudaEvent_t ready) {
  const ScopedDevice current(gpus_[copy.gpu].number);
  CopyStreams& streams = streams_[copy.gpu];
  if (earlier == 0) {
    check(cudaStreamWaitEvent(streams.out.get(), ready), "joining streams");
  }
  if (earlier == streams.copied.size()) {
    streams.copied.push_back(make_event());
  }
  start_copy(copy, streams.out.get());
  check(cudaEventRecord(streams.copied[earlier].get(), streams.out.get()), "recording an event");
  return streams.copied[earlier].get();
}

void StagedMpi::deliver(const Messages& messages, const Communicator& communicator,
                        cudaEvent_t ready, const Notice& notice) {
  cudaStream_t aside = streams_[0].in.get();
  if (notice) {
    check(cudaStreamWaitEvent(aside, ready), "joining streams");
    notice(Moment::begin, aside);
  }
  std::vector<cudaEvent_t> sendable(messages.sends.size(), ready);
  std::array<std::size_t, max_gpus> copies_out{};
  std::set<int> receivers;
  const auto start = [&](const StagingCopy& copy) {
    if (copy.send) {
      sendable[*copy.send] = copy_out(copy, copies_out[copy.gpu]++, ready);
    } else {
      receivers.insert(copy.gpu);
      start_copy(copy, streams_[copy.gpu].in.get());
    }
  };
  exchange_staged(messages, start, [&](const auto& has_arrived) {
    // Until then, earlier kernels and copies may be reading what is to be received into.
    await_event(*watchdog_, ready);
    communicator.exchange(
        for_mpi(messages.sends), for_mpi(messages.receives),
        [&](std::size_t i) { return sendable[i] == ready || is_done(cudaEventQuery(sendable[i])); },
        has_arrived);
  });
  for (const int gpu : receivers) {
    const CopyStreams& streams = streams_[gpu];
    check(cudaEventRecord(streams.arrived.get(), streams.in.get()), "recording an event");
    for (const Gpu& device : gpus_) {
      check(cudaStreamWaitEvent(device.stream, streams.arrived.get()), "joining streams");
    }
    if (notice) {
      check(cudaStreamWaitEvent(aside, streams.arrived.get()), "joining streams");
    }
  }
  if (notice) {
    notice(Moment::end, aside);
  }
}

} // namespace halograph::detail::cuda
