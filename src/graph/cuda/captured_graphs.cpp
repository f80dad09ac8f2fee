#include "graph/cuda/captured_graphs.hpp"

#include "graph/engine.hpp"
#include "graph/host_step.hpp"
#include "graph/schedule.hpp"

#include <utility>

namespace halograph::detail::cuda {

// NOLINTBEGIN(misc-no-recursion): as deep as loops nest

CapturedGraphs::Rounds CapturedGraphs::capture(const Dag& dag, const SlotValues& values) const {
  const bool waits = gpus_->count() > 1 || engine_->windows().in_use();
  const auto segment = [&](const std::vector<std::size_t>& members) {
    Segment graphs;
    if (!members.empty()) {
      for (const Strand& strand : strands_of(dag, members, gpus_->count())) {
        graphs.emplace_back(strand, values, *gpus_, static_cast<int>(graphs.size()), waits);
      }
    }
    return graphs;
  };
  Rounds rounds;
  for (const Round& round : schedule(dag)) {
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
      while (goes_on(*engine_, *loop)) {
        play(round.body, values);
      }
      continue;
    }
    gpus_->mark();
    start(round.during, values);
    if (const auto* messages = std::get_if<Messages>(&round.host->work)) {
      const Annotation annotation("communicate");
      gpus_->deliver_after_mark(*messages, engine_->traffic());
    } else {
      gpus_->wait_for_mark();
      run_on_host(*engine_, *round.host, values);
    }
  }
}

// NOLINTEND(misc-no-recursion)

void CapturedGraphs::start(Segment& segment, const SlotValues& values) {
  for (StrandGraph& graph : segment) { // all first, so that an error leaves none waiting
    graph.bind(values);
  }
  for (StrandGraph& graph : segment) {
    graph.launch();
    ++engine_->tally().graph_launches;
  }
}

void CapturedGraphs::launch(const SlotValues& values) {
  const ScopedDevice current(gpus_->card(0).number);
  if (rounds_.empty()) {
    const Annotation annotation("capture");
    rounds_ = capture(*dag_, values);
    ++engine_->tally().captures;
  }
  const Annotation annotation("graph");
  play(rounds_, values);
}

} // namespace halograph::detail::cuda
