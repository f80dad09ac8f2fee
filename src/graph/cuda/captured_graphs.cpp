#include "graph/cuda/captured_graphs.hpp"

#include "graph/engine.hpp"
#include "graph/host_step.hpp"
#include "graph/schedule.hpp"

#include <utility>

namespace halograph::detail::cuda {

// NOLINTBEGIN(misc-no-recursion): as deep as loops nest

CapturedGraphs::Rounds CapturedGraphs::capture(const Dag& dag, const SlotValues& values) const {
  const auto segment = [&](const std::vector<std::size_t>& members) -> std::optional<Segment> {
    if (members.empty()) {
      return std::nullopt;
    }
    return Segment(dag, members, values, *gpu_);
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
  const auto start = [&](std::optional<Segment>& segment) {
    if (segment) {
      segment->launch(values);
      ++engine_->tally().graph_launches;
    }
  };
  for (CapturedRound& round : rounds) {
    start(round.before);
    if (round.host == nullptr) {
      continue;
    }
    if (const auto* loop = std::get_if<Loop>(&round.host->work)) {
      start(round.during);
      while (goes_on(*engine_, *loop)) {
        play(round.body, values);
      }
    } else {
      gpu_->mark();
      start(round.during);
      gpu_->wait_for_mark();
      run_on_host(engine_->communicator(), *round.host, values);
    }
  }
}

// NOLINTEND(misc-no-recursion)

void CapturedGraphs::launch(const SlotValues& values) {
  const ScopedDevice current(gpu_->number());
  if (rounds_.empty()) {
    rounds_ = capture(*dag_, values);
    ++engine_->tally().captures;
  }
  play(rounds_, values);
}

} // namespace halograph::detail::cuda
