#include "graph/executors/rounds.hpp"

#include <algorithm>
#include <utility>

namespace halograph::detail {
namespace {

/// Marks and returns, in order, the unplaced nodes that `target` depends on.
std::vector<std::size_t> take_ancestors(const Dag& dag, std::size_t target,
                                        std::vector<bool>& placed) {
  std::vector<std::size_t> ancestors;
  std::vector<std::size_t> frontier{target};
  while (!frontier.empty()) {
    const Node& node = dag.nodes()[frontier.back()];
    frontier.pop_back();
    for (const std::size_t predecessor : node.predecessors) {
      if (!placed[predecessor]) {
        placed[predecessor] = true;
        ancestors.push_back(predecessor);
        frontier.push_back(predecessor);
      }
    }
  }
  std::ranges::sort(ancestors);
  return ancestors;
}

/// Marks and returns, in order, the unplaced GPU nodes that depend on no unplaced host node.
/// None that uses MPI overtakes the host node `next`, which another rank may do first.
std::vector<std::size_t> take_ready(const Dag& dag, std::size_t next, std::vector<bool>& placed) {
  std::vector<std::size_t> ready;
  for (std::size_t i = 0; i < placed.size(); ++i) {
    const Node& node = dag.nodes()[i];
    if (!placed[i] && node.on_gpu && (i < next || node.relayed.empty()) &&
        std::ranges::all_of(node.predecessors, [&](std::size_t p) -> bool { return placed[p]; })) {
      placed[i] = true;
      ready.push_back(i);
    }
  }
  return ready;
}

} // namespace

std::vector<Round> rounds_of(const Dag& dag) {
  std::vector<Round> rounds;
  std::vector<bool> placed(dag.nodes().size());
  for (std::size_t i = 0; i < placed.size(); ++i) {
    if (!dag.nodes()[i].on_gpu) {
      auto before = take_ancestors(dag, i, placed);
      rounds.push_back(
          {.before = std::move(before), .during = take_ready(dag, i, placed), .host = i});
      placed[i] = true;
    }
  }
  rounds.push_back(
      {.before = take_ready(dag, placed.size(), placed), .during = {}, .host = std::nullopt});
  return rounds;
}

} // namespace halograph::detail
