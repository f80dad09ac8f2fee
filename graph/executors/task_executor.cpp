#include "graph/executors/task_executor.hpp"

#include "graph/executors/deferred_waits.hpp"
#include "graph/executors/host_step.hpp"
#include "graph/executors/task_messages.hpp"
#include "graph/starpu/tasks.hpp"

#include <memory>
#include <optional>
#include <utility>

namespace halograph::detail {
namespace {

void submit_codelet(Engine& engine, const Node& node, const SlotValues& values) {
  const auto& codelet = std::get<Codelet>(node.work);
  const char* name = codelet.name.c_str();
  const Handles handles = handles_of(node, values);
  const auto operands = std::make_shared<const Operands>(values.operands(node));
  const auto described = [&](starpu_task* task, Range range) {
    task->priority = codelet.urgent ? 1 : 0;
    task->flops = codelet.flops * static_cast<double>(range.end - range.begin) /
                  static_cast<double>(codelet.items);
    return task;
  };
  const auto on_cpu = [&](Range range) {
    return [&codelet, operands, range] { codelet.cpu(*operands, range); };
  };

  if (node.on_gpu) {
    starpu_task* task = make_gpu_task(name, handles, engine.devices.gpu_number(node.gpu));
    submit(engine.queue.tracker(), described(task, {0, codelet.items}),
           [gpus = engine.devices.gpus(), gpu = node.gpu, &codelet, operands] {
             gpus->run_in_task(gpu, [&](CudaQueue& queue) { codelet.cuda(*operands, queue); });
           });
    return;
  }
  const std::vector<Range> tiles = tiles_of(codelet);
  if (tiles.size() == 1) {
    submit(engine.queue.tracker(), described(make_cpu_task(name, handles), tiles[0]),
           on_cpu(tiles[0]));
    return;
  }
  // Tiles write disjoint parts of the same buffers, which StarPU would serialise.
  std::vector<PendingTask> pending;
  pending.reserve(tiles.size());
  for (const Range tile : tiles) {
    pending.push_back({described(make_cpu_task(name, {}), tile), on_cpu(tile)});
  }
  submit_together(engine.queue.tracker(), handles, std::move(pending));
}

/// Gives the tasks that are submitted in its lifetime an iteration in the trace.
class Iteration {
public:
  explicit Iteration(unsigned long number) { starpu_iteration_push(number); }
  Iteration(const Iteration&) = delete;
  Iteration& operator=(const Iteration&) = delete;
  ~Iteration() { starpu_iteration_pop(); }
};

/// `trips` counts those of the innermost loops.
// NOLINTNEXTLINE(misc-no-recursion): as deep as loops nest
void submit_all(Engine& engine, const Dag& dag, const SlotValues& values, unsigned long& trips) {
  DeferredWaits deferred(engine, dag);
  for (std::size_t i = 0; i < dag.nodes().size(); ++i) {
    const Node& node = dag.nodes()[i];
    engine.queue.enter(Submission::tasks);
    deferred.finish_before(node);
    if (const auto* loop = std::get_if<Loop>(&node.work)) {
      deferred.finish();
      engine.queue.catch_up();
      while (engine.host_steps.goes_on(*loop)) {
        trips += is_innermost(*loop) ? 1 : 0;
        submit_all(engine, *loop->body, values, trips);
        engine.queue.catch_up();
      }
      continue;
    }
    std::optional<Iteration> iteration;
    if (engine.devices.runtime().is_tracing()) {
      iteration.emplace(trips);
    }
    if (deferred.defer(i)) {
      continue;
    }
    if (std::holds_alternative<Codelet>(node.work)) {
      submit_codelet(engine, node, values);
    } else if (std::holds_alternative<Messages>(node.work)) {
      submit_messages(engine, node);
    } else {
      // StarPU-MPI has no all-gather, and a task that blocked in MPI's could hold up the only
      // worker while another rank waits for one of its packs.
      deferred.finish();
      engine.queue.catch_up();
      engine.host_steps.run(node, values);
    }
  }
  deferred.finish();
}

} // namespace

void submit_nodes(Engine& engine, const Dag& dag, const SlotValues& values) {
  unsigned long trips = 0;
  submit_all(engine, dag, values, trips);
}

} // namespace halograph::detail
