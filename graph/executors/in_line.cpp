#include "graph/executors/in_line.hpp"

namespace halograph::detail {

bool runs_in_line(const Engine& engine, const Dag& dag) {
  const Runtime& runtime = engine.devices.runtime();
  return engine.options.executor == Executor::automatic && engine.devices.gpus() == nullptr &&
         runtime.workers().cpus == 1 && !runtime.is_tracing() && !runtime.uses_callers_starpu() &&
         !dag.has_messages();
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as loops nest
void run_in_line(Engine& engine, const Dag& dag, const SlotValues& values) {
  engine.queue.enter(Submission::stream);
  for (const Node& node : dag.nodes()) {
    if (std::holds_alternative<Codelet>(node.work)) {
      engine.queue.tracker().guard([&] { engine.host_steps.run(node, values); });
      continue;
    }
    engine.queue.catch_up();
    if (const auto* loop = std::get_if<Loop>(&node.work)) {
      while (engine.host_steps.goes_on(*loop)) {
        run_in_line(engine, *loop->body, values);
        engine.queue.catch_up();
      }
    } else {
      engine.host_steps.run(node, values);
    }
  }
}

} // namespace halograph::detail
