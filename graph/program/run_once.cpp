#include "graph/program/run_once.hpp"

#include "graph/executors/runner.hpp"
#include "graph/program/recorder.hpp"

namespace halograph::detail {

void start_once(const Context& context, const std::function<void(Program&)>& record) {
  Engine& engine = *engine_of(context);
  const Devices& devices = engine.devices;
  if (devices.executor() == Executor::captured && devices.gpu_count() == 1 &&
      !devices.runtime().is_tracing()) {
    Program program(context);
    recorder_of(program).start_eagerly([&engine](const Node& node) { start_node(engine, node); });
    record(program);
    return;
  }
  Program program = program_for(context, Executor::tasks);
  record(program);
  program.launch();
  context.wait();
}

void run_once(const Context& context, const std::function<void(Program&)>& record,
              const std::function<bool()>& done) {
  using namespace std::chrono_literals;
  start_once(context, record);
  const auto until = std::chrono::steady_clock::now() + 1ms;
  while (done && std::chrono::steady_clock::now() < until) {
    if (done()) {
      engine_of(context)->watchdog.check();
      return;
    }
  }
  context.wait();
}

} // namespace halograph::detail
