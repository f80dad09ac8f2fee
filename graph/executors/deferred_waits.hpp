#pragma once

#include "graph/context/engine.hpp"
#include "graph/program/dag.hpp"

#include <vector>

namespace halograph::detail {

/// The nodes of one run under `tasks` that wait for other ranks, where the calling thread has to do
/// them. Each is put off until something needs it, so the tasks in between run meanwhile.
class DeferredWaits {
public:
  DeferredWaits(Engine& engine, const Dag& dag) : engine_(&engine), dag_(&dag) {}

  /// False if the node is one for StarPU.
  [[nodiscard]] bool defer(std::size_t node);

  /// Does them all, if `node` comes after any.
  void finish_before(const Node& node);
  void finish();

private:
  Engine* engine_;
  const Dag* dag_;
  std::vector<std::size_t> nodes_;
};

} // namespace halograph::detail
