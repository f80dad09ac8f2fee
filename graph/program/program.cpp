#include "graph/executors/runner.hpp"
#include "graph/program/graphviz.hpp"
#include "graph/program/recorder.hpp"
#include "graph/util/override.hpp"
#include "graph/util/text.hpp"

#include <tuple>

namespace halograph {
namespace detail {
namespace {

Recorder::Rules rules_for(const Engine& engine, Executor executor) {
  const bool captured = executor == Executor::captured;
  // With several GPUs, every block would read a loop's guard from afar, and a fence would join them
  // all. A trace counts the trips.
  const bool on_one_gpu = captured && engine.devices.gpu_count() == 1;
  return {.loops_in_graphs = captured,
          .unrolls = on_one_gpu && !engine.devices.runtime().is_tracing(),
          .relays = captured && engine.relay.has_value(),
          .fences = on_one_gpu,
          .ordering_token = engine.ordering_token};
}

} // namespace

/// What a `Program` holds.
class ProgramState {
public:
  ProgramState(const Context& context, Executor executor)
      : recorder_(context, rules_for(*engine_of(context), executor)),
        runner_(*engine_of(context), executor) {}

  [[nodiscard]] Recorder& recorder() { return recorder_; }

  void run(Program& self, const std::vector<Binding>& bindings, Runner::Route route) {
    require(!is_running_, "a callback cannot use the solver or program that calls it");
    recorder_.meet_preconditions(); // which may outdate it
    if (recorder_.is_outdated()) {
      recorder_.context().wait();
      runner_.forget_graphs();
      recorder_.record_again(self);
    }
    const SlotValues values(bindings);
    recorder_.close(values);
    const Override running(is_running_, true);
    runner_.run(recorder_.dag(), values, route);
  }

  /// Waits for the context's work. False if some may still be reading the nodes.
  [[nodiscard]] bool drain() const noexcept {
    return recorder_.dag().nodes().empty() || engine_of(recorder_.context())->queue.drain();
  }

private:
  Recorder recorder_;
  Runner runner_;
  bool is_running_ = false;
};

Recorder& recorder_of(const Program& program) {
  return Internals::of(program).recorder();
}

Program program_for(const Context& context, Executor executor) {
  Program program(context);
  Internals::of(program) = ProgramState(context, executor);
  return program;
}

} // namespace detail

Program::Program(const Context& context)
    : state_(std::make_unique<detail::ProgramState>(context, context.executor())) {}

Program::Program(Program&& other) noexcept = default;

Program& Program::operator=(Program&& other) noexcept {
  state_.swap(other.state_);
  return *this;
}

Program::~Program() {
  if (state_ && !state_->drain()) {
    std::ignore = state_.release();
  }
}

void Program::add(Codelet codelet) {
  state_->recorder().add(std::move(codelet));
}

void Program::repeat_while(const Buffer& condition, const std::function<void()>& body, int unroll) {
  state_->recorder().add_loop(condition, body, unroll);
}

Buffer Program::guard() const {
  return state_->recorder().guard();
}

void Program::submit(const std::vector<Binding>& bindings) {
  state_->run(*this, bindings, detail::Runner::Route::in_task);
}

void Program::launch(const std::vector<Binding>& bindings) {
  state_->run(*this, bindings, detail::Runner::Route::direct);
}

std::string Program::to_dot() const {
  return detail::to_dot(state_->recorder().dag());
}

} // namespace halograph
