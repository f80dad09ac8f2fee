#include "graph/cuda/staged_mpi.hpp"

#include <set>

namespace halograph::detail::cuda {
namespace {

std::size_t gpu_of(const Message& message) {
  return static_cast<std::size_t>(Internals::of(message.buffer).gpu().value_or(0));
}

void copy(const Buffer& to, const Buffer& from, cudaStream_t stream) {
  check(cudaMemcpyAsync(Region::of(to).bytes().data(), Region::of(from).bytes().data(), to.size(),
                        cudaMemcpyDefault, stream),
        "copying a message");
}

} // namespace

StagedMpi::StagedMpi(std::span<const Gpu> gpus, Watchdog& watchdog)
    : gpus_(gpus), watchdog_(&watchdog) {
  for (const Gpu& device : gpus) {
    const ScopedDevice current(device.number);
    streams_.push_back(
        {make_stream(), make_stream(-1), make_event(), {}}); // a trace's stamps go first
  }
}

std::vector<cudaEvent_t> StagedMpi::stage(const std::vector<Message>& sends, cudaEvent_t ready) {
  std::vector<cudaEvent_t> events;
  events.reserve(sends.size());
  std::vector<std::size_t> used(streams_.size());
  for (const Message& message : sends) {
    if (!message.staging) {
      events.push_back(ready);
      continue;
    }
    const std::size_t gpu = gpu_of(message);
    const ScopedDevice current(gpus_[gpu].number);
    CopyStreams& streams = streams_[gpu];
    if (used[gpu] == 0) {
      check(cudaStreamWaitEvent(streams.out.get(), ready), "joining streams");
    }
    if (used[gpu] == streams.copied.size()) {
      streams.copied.push_back(make_event());
    }
    events.push_back(streams.copied[used[gpu]++].get());
    copy(message.staging, message.buffer, streams.out.get());
    check(cudaEventRecord(events.back(), streams.out.get()), "recording an event");
  }
  return events;
}

void StagedMpi::deliver(const Messages& messages, const Communicator& communicator,
                        cudaEvent_t ready, const Notice& notice) {
  cudaStream_t aside = streams_[0].in.get();
  if (notice) {
    check(cudaStreamWaitEvent(aside, ready), "joining streams");
    notice(Moment::begin, aside);
  }
  const std::vector<cudaEvent_t> sendable = stage(messages.sends, ready);
  // Until then, earlier kernels and copies may be reading what is to be received into.
  watchdog_->poll([&] { return is_done(cudaEventQuery(ready)); }, [] { return "the GPU"; });
  std::set<std::size_t> receivers;
  communicator.exchange(
      parcels_of(messages.sends), parcels_of(messages.receives),
      [&](std::size_t i) { return sendable[i] == ready || is_done(cudaEventQuery(sendable[i])); },
      [&](std::size_t i) {
        if (const Message& message = messages.receives[i]; message.staging) {
          receivers.insert(gpu_of(message));
          copy(message.buffer, message.staging, streams_[gpu_of(message)].in.get());
        }
      });
  for (const std::size_t gpu : receivers) {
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
