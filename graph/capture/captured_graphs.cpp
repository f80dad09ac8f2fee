#include "graph/capture/captured_graphs.hpp"

#include "graph/executors/host_step.hpp"
#include "graph/executors/rounds.hpp"
#include "graph/transport/host_core.hpp"
#include "graph/transport/relay.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace halograph::detail::cuda {

namespace {

std::vector<Relayed*> channels_of(const Dag& dag) {
  std::set<Relayed*> channels;
  for (const Node& node : dag.nodes()) {
    for (const std::shared_ptr<Relayed>& channel : node.relayed) {
      channels.insert(channel.get());
    }
  }
  return {channels.begin(), channels.end()};
}

} // namespace

CapturedGraphs::CapturedGraphs(const HostSteps& host, CudaGpus& gpus, const Dag& dag,
                               NodeTimer timer, const CaptureOptions& options)
    : host_(&host), gpus_(&gpus), dag_(&dag), timer_(std::move(timer)), relay_(options.relay),
      channels_(channels_of(dag)),
      waits_(gpus.count() > 1 || options.uses_ipc || !channels_.empty()) {}

// NOLINTBEGIN(misc-no-recursion): as deep as loops nest

CapturedGraphs::Rounds CapturedGraphs::capture(const Dag& dag, const SlotValues& values) const {
  const auto segment = [&](const std::vector<std::size_t>& members) {
    const bool served = std::ranges::any_of(
        members, [&](std::size_t member) { return !dag.nodes()[member].relayed.empty(); });
    const GpuGraph::Setting setting{
        .gpus = gpus_, .timer = &timer_, .waits = waits_, .served = served};
    std::vector<GpuGraph> graphs;
    if (!members.empty()) {
      for (const GpuSchedule& schedule : gpu_schedules_of(dag, members, gpus_->count())) {
        graphs.emplace_back(schedule, values, static_cast<int>(graphs.size()), setting);
      }
    }
    return Segment{std::move(graphs), served};
  };
  Rounds rounds;
  for (const Round& round : rounds_of(dag)) {
    const Node* host = round.host ? &dag.nodes()[*round.host] : nullptr;
    const Loop* loop = host != nullptr ? std::get_if<Loop>(&host->work) : nullptr;
    rounds.push_back({.before = segment(round.before),
                      .during = segment(round.during),
                      .host = host,
                      .body = loop != nullptr ? capture(*loop->body, values) : Rounds()});
  }
  return rounds;
}

void CapturedGraphs::play(Rounds& rounds, const SlotValues& values) {
  for (CapturedRound& round : rounds) {
    start(round.before, values);
    if (round.host == nullptr) {
      continue;
    }
    if (const auto* loop = std::get_if<Loop>(&round.host->work)) {
      start(round.during, values);
      while (host_->goes_on(*loop)) {
        for (int gpu = 0; gpu < gpus_->count(); ++gpu) {
          timer_.stamp_trip(*loop, gpu, gpus_->gpu_at(gpu).stream);
        }
        play(round.body, values);
      }
      continue;
    }
    gpus_->mark();
    start(round.during, values);
    do_host_step(*round.host, values);
  }
}

// NOLINTEND(misc-no-recursion)

void CapturedGraphs::do_host_step(const Node& node, const SlotValues& values) {
  const auto* messages = std::get_if<Messages>(&node.work);
  if (messages == nullptr) {
    gpus_->wait_for_mark();
    host_->run(node, values);
    return;
  }
  const Annotation annotation("communicate");
  const auto stamp = [&](Moment moment, cudaStream_t stream) {
    timer_.stamp(node, moment, 0, stream);
  };
  gpus_->deliver_after_mark(*messages, host_->traffic(), timer_ ? stamp : StagedMpi::Notice());
}

void CapturedGraphs::start(Segment& segment, const SlotValues& values) {
  // A callback may run other programs, so no turn lasts through one.
  const auto turn =
      segment.served && dag_->calls_back() ? relay_->take_turn() : std::unique_lock<std::mutex>();
  for (GpuGraph& graph : segment.graphs) { // all first, so that an error leaves none waiting
    graph.bind(values);
  }
  for (GpuGraph& graph : segment.graphs) {
    graph.launch();
    ++gpus_->graph_counts().launches;
  }
  if (segment.served) {
    const Annotation annotation("relay");
    std::uint32_t& flag = gpus_->end_flag();
    const auto take_flag = [&, ended = false]() mutable {
      if (HostCore::acquire(flag) != 0) {
        HostCore::release(flag, 0);
        ended = true;
      }
      return ended;
    };
    relay_->serve(channels_, take_flag, [this] { gpus_->check_streams(); });
  }
}

void CapturedGraphs::launch(const SlotValues& values) {
  const ScopedDevice current(gpus_->gpu_at(0).number);
  if (rounds_.empty()) {
    const Annotation annotation("capture");
    rounds_ = capture(*dag_, values);
    ++gpus_->graph_counts().captures;
  }
  const Annotation annotation("graph");
  const auto turn = channels_.empty() || dag_->calls_back() ? std::unique_lock<std::mutex>()
                                                            : relay_->take_turn();
  gpus_->fan_out();
  for (int gpu = 0; gpu < gpus_->count(); ++gpu) {
    timer_.stamp_run(gpu, gpus_->gpu_at(gpu).stream);
  }
  play(rounds_, values);
}

} // namespace halograph::detail::cuda
