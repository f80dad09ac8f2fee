#include "graph/executors/deferred_waits.hpp"

#include "graph/executors/task_messages.hpp"
#include "graph/starpu/tasks.hpp"

#include <algorithm>
#include <utility>

namespace halograph::detail {
namespace {

bool is_for_the_caller(const Engine& engine, const Node& node) {
  const auto* messages = std::get_if<Messages>(&node.work);
  if (messages != nullptr && !engine.workers_may_use_mpi) {
    return true;
  }
  // Another thread's context may need that worker before the other rank can send.
  const bool blocks = messages != nullptr ? holds_a_worker(engine, *messages)
                                          : node.contact == Contact::waits && !node.on_gpu;
  return blocks && Runtime::has_several_contexts();
}

} // namespace

bool DeferredWaits::defer(std::size_t node) {
  if (!is_for_the_caller(*engine_, dag_->nodes()[node])) {
    return false;
  }
  TaskTracker& tracker = engine_->queue.tracker();
  starpu_task* task = make_cpu_task("communicate", handles_in_turn(*engine_, dag_->nodes()[node]));
  task->priority = 1;
  submit(tracker, task, [&tracker] { tracker.mark(); });
  nodes_.push_back(node);
  return true;
}

void DeferredWaits::finish_before(const Node& node) {
  if (std::ranges::find_first_of(node.predecessors, nodes_) != node.predecessors.end()) {
    finish();
  }
}

void DeferredWaits::finish() {
  const std::vector<std::size_t> due = std::exchange(nodes_, {});
  if (!due.empty()) {
    engine_->queue.tracker().wait_for_marks(engine_->watchdog, static_cast<int>(due.size()));
  }
  for (const std::size_t node : due) {
    engine_->host_steps.run(dag_->nodes()[node], {});
    engine_->watchdog.check();
  }
}

} // namespace halograph::detail
