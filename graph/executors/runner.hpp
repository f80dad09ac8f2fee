#pragma once

#include "graph/context/engine.hpp"

namespace halograph::detail {

/// Runs one program's nodes under an executor, and keeps the graphs that it has captured of them.
class Runner {
public:
  /// Whether a run may go without StarPU.
  enum class Route : bool { in_task, direct };

  Runner(Engine& engine, Executor executor) : engine_(&engine), executor_(executor) {}

  /// `dag` is the same each time, until `forget_graphs`.
  void run(const Dag& dag, const SlotValues& values, Route route);
  void forget_graphs() { captured_.reset(); }

private:
  Engine* engine_;
  Executor executor_;
  std::unique_ptr<CapturedProgram> captured_;
};

/// Puts a GPU node on the first GPU's stream, or waits and does a host node. It has no slots.
void start_node(Engine& engine, const Node& node);

} // namespace halograph::detail
