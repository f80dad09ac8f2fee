#include "graph/cuda/captured_graphs.hpp"

#include "graph/engine.hpp"
#include "graph/host_step.hpp"
#include "graph/schedule.hpp"

#include <utility>

namespace halograph::detail::cuda {

void CapturedGraphs::capture(const SlotValues& values) {
  const auto segment = [&](const std::vector<std::size_t>& members) -> std::optional<Segment> {
    if (members.empty()) {
      return std::nullopt;
    }
    return Segment(*dag_, members, values, gpu_->traits());
  };
  std::vector<CapturedRound> rounds;
  for (const Round& round : schedule(*dag_)) {
    rounds.push_back({.before = segment(round.before),
                      .during = segment(round.during),
                      .host = round.host ? &dag_->nodes()[*round.host] : nullptr});
  }
  rounds_ = std::move(rounds);
  ++engine_->tally().captures;
}

void CapturedGraphs::launch(const SlotValues& values) {
  const ScopedDevice current(gpu_->number());
  if (rounds_.empty()) {
    capture(values);
  }
  const auto play = [&](std::optional<Segment>& segment) {
    if (segment) {
      segment->launch(values, gpu_->stream());
      ++engine_->tally().graph_launches;
    }
  };
  for (CapturedRound& round : rounds_) {
    play(round.before);
    if (round.host != nullptr) {
      gpu_->mark();
      play(round.during);
      gpu_->wait_for_mark();
      run_on_host(engine_->communicator(), *round.host, values);
    }
  }
}

} // namespace halograph::detail::cuda
