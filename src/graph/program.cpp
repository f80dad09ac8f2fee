#include "graph/host_step.hpp"
#include "graph/program_state.hpp"
#include "graph/task_executor.hpp"

#include <set>
#include <tuple>
#include <utility>

namespace halograph {
namespace detail {

void ProgramState::require_recording() const {
  require(recording_, "nothing can be added to a program that has run");
}

void ProgramState::add(Codelet codelet) {
  require_recording();
  const std::string& name = codelet.name;
  require(codelet.items >= 0 && codelet.tile >= 0, "codelet ", name, " has a negative size");
  const bool on_gpu = engine_->gpu() != nullptr && codelet.cuda;
  require(on_gpu || codelet.cpu, "codelet ", name, " has no body for this backend");
  std::erase_if(codelet.accesses, [](const Access& access) { return !access.buffer; });
  std::set<const Storage*> allocations;
  for (const Access& access : codelet.accesses) {
    const Storage& storage = Internals::of(access.buffer);
    require(&storage.engine() == engine_.get(), "codelet ", name,
            " uses a buffer of another context");
    require(on_gpu || !storage.on_gpu(), "codelet ", name, " uses GPU memory but has no CUDA body");
    allocations.insert(&storage);
  }
  require(allocations.size() <= max_allocations, "codelet ", name, " uses more than ",
          max_allocations, " allocations");
  if (codelet.items > 0) {
    dag_.add(std::move(codelet), on_gpu);
  }
}

void ProgramState::add(Messages messages) {
  require_recording();
  dag_.add(std::move(messages));
}

void ProgramState::add(Gather gather) {
  require_recording();
  dag_.add(std::move(gather));
}

void ProgramState::run(const std::vector<Binding>& bindings, Route route) {
  const SlotValues values(bindings);
  dag_.validate(values);
  recording_ = false;
  if (engine_->executor() == Executor::tasks) {
    submit_nodes(*engine_, dag_, values);
    return;
  }
  if (route == Route::kernels) {
    run_kernels(values);
    return;
  }
  if (!captured_) {
    captured_ = engine_->gpu()->captured(*engine_, dag_);
  }
  if (route == Route::graphs_in_task) {
    submit_captured(*engine_, *captured_, values);
  } else {
    engine_->enter(Lane::stream);
    captured_->launch(values);
  }
}

void ProgramState::run_kernels(const SlotValues& values) {
  for (const Node& node : dag_.nodes()) {
    if (node.on_gpu) {
      engine_->enter(Lane::stream);
      engine_->gpu()->run([&](CudaQueue& queue) {
        std::get<Codelet>(node.work).cuda(values.operands(node), queue);
      });
    } else {
      engine_->wait();
      run_on_host(engine_->communicator(), node, values);
    }
  }
}

void run_once(const Context& context, const std::function<void(Program&)>& record) {
  Program program(context);
  record(program);
  Internals::of(program).run({}, ProgramState::Route::kernels);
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
  if (state_ && !state_->engine().drain()) {
    std::ignore = state_.release(); // unfinished tasks may still read the nodes
  }
}

void Program::add(Codelet codelet) {
  state_->add(std::move(codelet));
}

void Program::submit(const std::vector<Binding>& bindings) {
  state_->run(bindings, detail::ProgramState::Route::graphs_in_task);
}

void Program::launch(const std::vector<Binding>& bindings) {
  state_->run(bindings, detail::ProgramState::Route::graphs);
}

} // namespace halograph
