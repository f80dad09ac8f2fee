#include "graph/executors/runner.hpp"

#include "graph/executors/in_line.hpp"
#include "graph/executors/task_executor.hpp"
#include "graph/starpu/tasks.hpp"

namespace halograph::detail {

void Runner::run(const Dag& dag, const SlotValues& values, Route route) {
  if (executor_ == Executor::tasks) {
    if (route == Route::direct && runs_in_line(*engine_, dag)) {
      run_in_line(*engine_, dag, values);
    } else {
      submit_nodes(*engine_, dag, values);
    }
    engine_->queue.leave();
    return;
  }
  const bool tracing = engine_->devices.runtime().is_tracing();
  if (!captured_) {
    captured_ =
        engine_->devices.gpus()->captured(engine_->host_steps, dag,
                                          {.relay = engine_->relay ? &*engine_->relay : nullptr,
                                           .uses_ipc = engine_->ipc_windows.in_use(),
                                           .timed = tracing});
  }
  if ((route == Route::in_task || tracing) && engine_->workers_may_use_mpi && !dag.calls_back()) {
    const Devices& devices = engine_->devices;
    engine_->queue.enter(Submission::graph_tasks);
    submit(engine_->queue.tracker(),
           make_gpu_task("graph", {{devices.runtime().ordering_handle(), STARPU_RW}},
                         devices.gpu_number(0)),
           [gpus = devices.gpus(), program = captured_.get(), values] {
             program->launch(values);
             gpus->hold_task();
           });
    engine_->queue.leave();
  } else {
    engine_->queue.enter(Submission::stream);
    captured_->launch(values);
  }
}

void start_node(Engine& engine, const Node& node) {
  const SlotValues none;
  if (node.on_gpu) {
    engine.queue.enter(Submission::stream);
    engine.devices.gpus()->run(
        [&](CudaQueue& queue) { std::get<Codelet>(node.work).cuda(none.operands(node), queue); });
  } else {
    engine.queue.wait();
    engine.host_steps.run(node, none);
  }
}

} // namespace halograph::detail
