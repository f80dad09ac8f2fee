#include "graph/executors/host_step.hpp"
#include "graph/executors/task_executor.hpp"
#include "graph/program/graphviz.hpp"
#include "graph/program/recorder.hpp"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

namespace halograph {
namespace detail {
namespace {

/// Sets a flag for as long as it lives.
class Override {
public:
  Override(bool& flag, bool value) : flag_(&flag), before_(std::exchange(flag, value)) {}
  Override(const Override&) = delete;
  Override& operator=(const Override&) = delete;
  ~Override() { *flag_ = before_; }

private:
  bool* flag_;
  bool before_;
};

} // namespace

void ProgramState::place(Node node) {
  require(recording_, "nothing can be added to a program that has run");
  if (!loops_.empty()) {
    loops_.back().body.add(std::move(node));
  } else if (eager_) {
    start(node);
  } else {
    dag_.add(std::move(node));
  }
}

void ProgramState::append(Node node) {
  if (keeps_script() && recording_) {
    script().add([node](Program& program) { Internals::of(program).append(node); });
  }
  place(std::move(node));
}

void ProgramState::append_urgent(Node node) {
  if (const Buffer& token = engine_->token()) {
    node.accesses.push_back({token, Mode::read});
  }
  append(std::move(node));
}

void ProgramState::start(const Node& node) {
  const SlotValues none;
  if (node.on_gpu) {
    engine_->enter(Lane::stream);
    engine_->gpus()->run(
        [&](CudaQueue& queue) { std::get<Codelet>(node.work).cuda(none.operands(node), queue); });
  } else {
    engine_->wait();
    run_on_host(*engine_, node, none);
  }
}

void ProgramState::add(Codelet codelet) {
  const std::string& name = codelet.name;
  require(codelet.items >= 0 && codelet.tile >= 0, "codelet ", name, " has a negative size");
  const bool on_gpu = engine_->gpus() != nullptr && codelet.cuda;
  require(on_gpu || codelet.cpu, "codelet ", name, " has no body for this backend");
  if (codelet.urgent) {
    codelet.accesses.push_back({engine_->token(), Mode::read});
  }
  std::erase_if(codelet.accesses, [](const Access& access) { return !access.buffer; });
  std::set<const Storage*> allocations;
  for (const Access& access : codelet.accesses) {
    const Storage& storage = Internals::of(access.buffer);
    require(&storage.engine() == engine_.get(), "codelet ", name,
            " uses a buffer of another context");
    require(on_gpu || !storage.on_gpu(), "codelet ", name, " uses GPU memory but has no CUDA body");
    if (codelet.accesses.size() > max_allocations) {
      allocations.insert(&storage);
    }
  }
  require(allocations.size() <= max_allocations, "codelet ", name, " uses more than ",
          max_allocations, " allocations");
  if (codelet.items > 0) {
    append(make_node(std::move(codelet), on_gpu));
  }
}

void ProgramState::add(Precondition precondition) {
  if (eager_) {
    (*precondition)();
  }
  preconditions_.insert(std::move(precondition));
}

void ProgramState::add_loop(const Buffer& condition, const std::function<void()>& body,
                            int unroll) {
  constexpr int max_unroll = 64;
  require(condition.size() == sizeof(std::int32_t) && !Internals::of(condition).is_slot() &&
              &Internals::of(condition).engine() == engine_.get(),
          "a loop's condition must be an allocated buffer of this context, of one std::int32_t");
  require(unroll >= 1 && unroll <= max_unroll, "unroll must be from 1 to ", max_unroll);
  const bool captured = executor_ == Executor::captured;
  // With several GPUs, every block would read the guard from afar. A trace counts the trips.
  const bool unrolls =
      unroll > 1 && captured && engine_->gpu_count() == 1 && !engine_->runtime().is_tracing();
  loops_.push_back({.body = {},
                    .script = {},
                    .guard = unrolls ? condition : Buffer(),
                    .short_trips = unroll > 1});
  try {
    body();
  } catch (...) {
    loops_.pop_back();
    throw;
  }
  const auto dag = std::make_shared<Dag>(std::move(loops_.back().body));
  const Script inner = std::move(loops_.back().script);
  loops_.pop_back();
  require(dag->is_written(condition), "a loop's body must write its condition, or it cannot end");

  const bool on_gpu = captured && std::ranges::all_of(dag->nodes(), &Node::on_gpu);
  const bool can_skip = std::ranges::all_of(dag->nodes(), [&](const Node& node) {
    return std::ranges::any_of(
        node.accesses, [&](const Access& access) { return access.buffer.overlaps(condition); });
  });
  const std::size_t trip = dag->nodes().size();
  for (std::size_t i = 0;
       unrolls && on_gpu && can_skip && i < trip * static_cast<std::size_t>(unroll - 1); ++i) {
    dag->add(dag->nodes()[i]);
  }
  place(make_node(Loop{condition, dag}, on_gpu));
  script().depend_as(inner);
  if (keeps_script()) {
    script().add([=](Program& program) {
      program.repeat_while(condition, [&] { inner.play(program); }, unroll);
    });
  }
}

void ProgramState::add_revisable(Program& self, const Edition& edition,
                                 const Script::Step& record) {
  {
    const Override muted(in_revisable_, true);
    record(self);
  }
  script().depend_on(edition);
  if (keeps_script()) {
    script().add([edition, record, local = domain_local_](Program& program) {
      ProgramState& state = Internals::of(program);
      const Override as_then(state.domain_local_, local);
      state.add_revisable(program, edition, record);
    });
  }
}

void ProgramState::revise(Program& self) {
  if (!loops_.empty() || !script_.is_outdated()) {
    return;
  }
  engine_->wait();
  captured_.reset();
  dag_ = {};
  const Override reopened(recording_, true);
  const Script outdated = std::exchange(script_, {});
  try {
    outdated.play(self);
  } catch (...) {
    script_ = outdated; // so that the next run tries again
    throw;
  }
}

void ProgramState::include(const ProgramState& other) {
  require(other.engine_ == engine_, "the program is of another context");
  for (const Node& node : other.dag_.nodes()) {
    place(node);
  }
  script().add(other.script_);
  preconditions_.insert(other.preconditions_.begin(), other.preconditions_.end());
}

void ProgramState::run(const std::vector<Binding>& bindings, Route route) {
  require(loops_.empty(), "a program cannot run while one of its loops is being recorded");
  const SlotValues values(bindings);
  dag_.validate(values);
  for (const Precondition& precondition : preconditions_) {
    (*precondition)();
  }
  recording_ = false;
  if (executor_ == Executor::tasks) {
    submit_nodes(*engine_, dag_, values);
    engine_->leave();
    return;
  }
  if (!captured_) {
    captured_ = engine_->gpus()->captured(*engine_, dag_);
  }
  if (route == Route::in_task || engine_->runtime().is_tracing()) {
    submit_captured(*engine_, *captured_, values);
    engine_->leave();
  } else {
    engine_->enter(Lane::stream);
    captured_->launch(values);
  }
}

void start_once(const Context& context, const std::function<void(Program&)>& record) {
  Program program(context);
  const Engine& engine = Internals::of(context);
  if (engine.executor() == Executor::captured && engine.gpu_count() == 1 &&
      !engine.runtime().is_tracing()) {
    Internals::of(program).start_eagerly();
    record(program);
    return;
  }
  Internals::of(program).set_executor(Executor::tasks);
  record(program);
  program.submit();
  context.wait();
}

void run_once(const Context& context, const std::function<void(Program&)>& record,
              const std::function<bool()>& done) {
  using namespace std::chrono_literals;
  start_once(context, record);
  const auto until = std::chrono::steady_clock::now() + 1ms;
  while (done && std::chrono::steady_clock::now() < until) {
    if (done()) {
      Internals::of(context).watchdog().check();
      return;
    }
  }
  context.wait();
}

} // namespace detail

Program::Program(const Context& context)
    : state_(std::make_unique<detail::ProgramState>(detail::Internals::shared(context))) {}

Program::Program(Program&& other) noexcept = default;

Program& Program::operator=(Program&& other) noexcept {
  state_.swap(other.state_);
  return *this;
}

Program::~Program() {
  if (state_ && !state_->dag().nodes().empty() && !state_->engine().drain()) {
    std::ignore = state_.release(); // unfinished tasks may still read the nodes
  }
}

void Program::add(Codelet codelet) {
  state_->add(std::move(codelet));
}

void Program::repeat_while(const Buffer& condition, const std::function<void()>& body, int unroll) {
  state_->add_loop(condition, body, unroll);
}

void Program::submit(const std::vector<Binding>& bindings) {
  state_->revise(*this);
  state_->run(bindings, detail::ProgramState::Route::in_task);
}

void Program::launch(const std::vector<Binding>& bindings) {
  state_->revise(*this);
  state_->run(bindings, detail::ProgramState::Route::direct);
}

std::string Program::to_dot() const {
  return detail::to_dot(state_->dag());
}

} // namespace halograph
